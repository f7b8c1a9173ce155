/* Lemmas about shifts. Each is a ghost function: its contract is the statement, its body is the
 * proof, and recursion or a loop is induction. */

/*@ // Shifting left by k multiplies by 1 << k, said with no product and no new term to match.
    predicate BuddyScales(integer k) = (1 << k) >= 1 &&
      (\forall integer x; (x >= 0 ==> (x << k) >= x) && (x <= 0 ==> (x << k) <= 0)) &&
      \forall integer x, y;
        (x < y ==> (x << k) + (1 << k) <= (y << k)) && (y <= x + 1 ==> (y << k) <= (x << k) + (1 << k)) &&
        (2 * x <= y ==> 2 * (x << k) <= (y << k)) && (y <= 2 * x ==> (y << k) <= 2 * (x << k)) &&
        (2 * x + 2 <= y ==> 2 * (x << k) + 2 * (1 << k) <= (y << k)) &&
        (y <= 2 * x + 1 ==> (y << k) <= 2 * (x << k) + (1 << k)); */

/*@ ghost
  // `one` is not written 1, or WP would simplify away the terms that its own axioms match.
  /@ requires k >= 0 && 0 < one * one < 2 && one > 0; terminates \true; assigns \nothing;
     ensures left: \forall integer x; (x << (k + 1)) == 2 * (x << k);
     ensures right: \forall integer x; (x >> k) >= 0 ==> (x >> (k + 1)) == (x >> k) / 2; @/
  void shift_by_one_more(int k, int one)
  {
    /@ assert left: \forall integer x; (x << (k + one)) == ((x << k) << one); @/
    /@ assert right: \forall integer x; (x >> (k + one)) == ((x >> k) >> one); @/
  }

  /@ requires k >= 0; terminates \true; decreases k; assigns \nothing;
     ensures scales: BuddyScales(k); @/
  void shifts_left(int k)
  {
    if (k > 0) {
      shifts_left(k - 1);
      shift_by_one_more(k - 1, 1);
    }
  }

  /@ requires k >= 0; terminates \true; decreases k; assigns \nothing;
     ensures halved: 0 <= (x >> k) <= x && (x >> (k + 1)) == (x >> k) / 2; @/
  void shift_halves(size_t x, int k)
  {
    if (k > 0)
      shift_halves(x, k - 1);
    shift_by_one_more(k, 1);
  }

  /@ requires k >= 0; terminates \true; assigns \nothing;
     ensures left_half: Start(k, 2 * i) == Start(k + 1, i); @/
  void shift_doubles(int k, size_t i)
  {
    shifts_left(k);
    shift_by_one_more(k, 1);
  }

  /@ requires k >= 0; terminates \true; decreases k; assigns \nothing;
     ensures floor: 0 <= (x >> k) && ((x >> k) << k) <= x < ((x >> k) << k) + (1 << k); @/
  void shift_rounds_down(size_t x, int k)
  {
    if (k > 0) {
      shift_rounds_down(x, k - 1);
      shifts_left(k - 1);
      shift_by_one_more(k - 1, 1);
    }
  }

  /@ requires k >= 0; terminates \true; decreases k; assigns \nothing;
     ensures product: (x << k) == x * (1 << k); @/
  void shift_multiplies(size_t x, int k)
  {
    if (k > 0) {
      shift_multiplies(x, k - 1);
      shift_by_one_more(k - 1, 1);
    }
  }

  /@ requires g_units <= MAX_UNITS; terminates \true; assigns g_orders, g_length[0 .. ORDERS];
     ensures rows: BuddyRows && g_orders == ORDERS; @/
  void measure_rows(void)
  {
    g_length[0] = g_units;
    /@ loop invariant in_range: 0 <= last <= ORDERS && Length(0) == g_units && Length(last) == g_units >> last;
       loop invariant shifts: \forall integer k; BuddyRow(k) && k <= last ==> BuddyRowIsShift(k);
       loop invariant halved: \forall integer j, k; 0 <= j < k <= last ==>
         0 <= 2 * Length(k) <= Length(j) && (k <= j + 1 ==> Length(j) <= 2 * Length(k) + 1);
       loop assigns last, g_length[0 .. ORDERS];
       loop variant ORDERS - last; @/
    for (int last = 0; last < ORDERS; last++) {
      shift_halves(g_units, last);
      g_length[last + 1] = g_length[last] / 2;
    }
    g_orders = ORDERS;
    shift_rounds_down(g_units, ORDERS);
    shift_multiplies(Length(ORDERS), ORDERS);
    /@ assert top_is_empty: Length(ORDERS) == 0; @/
  }

  /@ requires BuddyRows && 0 <= k < ORDERS; terminates \true; assigns \nothing;
     ensures inside: \forall integer i; 0 <= i < Length(k) ==> InPool(k, i); @/
  void row_is_in_pool(int k)
  {
    /@ assert focus: BuddyRow(k); @/
    shift_rounds_down(g_units, k);
    shifts_left(k);
  }

  /@ requires k >= 0; terminates \true; assigns \nothing;
     ensures ordered: \forall integer i, m; i < m ==> End(k, i) <= Start(k, m);
     ensures not_empty: Bytes(k) > 0; @/
  void row_is_in_order(int k)
  {
    shifts_left(k);
  }

  /@ requires k >= 0; terminates \true; assigns \nothing;
     ensures in_parent: \forall integer i, m; 2 * m <= i <= 2 * m + 1 ==>
       Start(k + 1, m) <= Start(k, i) && End(k, i) <= End(k + 1, m); @/
  void row_nests(int k)
  {
    shifts_left(k);
    shift_by_one_more(k, 1);
  }

  /@ requires 0 <= k < ORDERS; terminates \true; assigns \nothing;
     ensures bounded: UNIT <= Bytes(k) <= SIZE_MAX; @/
  void size_fits_size_t(int k)
  {
    /@ assert no_wrap: (size_t)(1 << (k + 4)) == 1 << (k + 4); @/
    shifts_left(k);
    shift_by_one_more(k, 1);
    shift_by_one_more(k + 1, 1);
    shift_by_one_more(k + 2, 1);
    shift_by_one_more(k + 3, 1);
  }

  /@ requires 0 <= k <= ORDERS; terminates \true; assigns \nothing;
     ensures below: \forall integer j; 0 <= j <= k ==> 1 <= (1 << j) <= (1 << k);
     ensures above: \forall integer j; k < j <= ORDERS ==> (1 << k) < (1 << j); @/
  void sizes_grow_with_order(int k)
  {
    /@ loop invariant in_range: 0 <= last <= ORDERS && (1 << last) >= 1;
       loop invariant below: \forall integer j; 0 <= j <= \min(k, last) ==> 1 <= (1 << j) <= (1 << \min(k, last));
       loop invariant above: \forall integer j; k < j <= last ==> (1 << k) < (1 << j);
       loop assigns last;
       loop variant ORDERS - last; @/
    for (int last = 0; last < ORDERS; last++)
      shift_by_one_more(last, 1);
  }

  /@ requires 0 <= k <= order && (i << order) <= MAX_UNITS; terminates \true; decreases order; assigns \nothing;
     ensures multiple: Start(order, i) == Bytes(k) * \result && \result <= (i << order); @/
  size_t sizes_before_node(int order, size_t i, int k)
  {
    if (order == k) {
      shifts_left(k);
      shift_multiplies(i, k);
      return i;
    }
    shift_by_one_more(order - 1, 1);
    return 2 * sizes_before_node(order - 1, i, k);
  }

  /@ terminates \true; assigns \nothing;
     ensures at_most: a <= b ==> a * size <= b * size;
     ensures more: a > b ==> a * size >= b * size + size; @/
  void products_keep_order(size_t a, size_t b, size_t size)
  {
    /@ loop invariant in_range: s <= size;
       loop invariant ordered: a <= b ? a * s <= b * s : a * s >= b * s + s;
       loop assigns s;
       loop variant size - s; @/
    for (size_t s = 0; s < size; s++) {}
  }

  /@ requires size > 0; terminates \true; assigns \nothing;
     ensures floor: \result == SIZE_MAX / size && \result * size <= SIZE_MAX < \result * size + size; @/
  size_t most_that_fit(size_t size)
  {
    return SIZE_MAX / size;
  }

  /@ requires size > 0; terminates \true; assigns \nothing;
     ensures multiple: BuddyMultiple(size * times, size); @/
  void product_is_a_multiple(size_t size, uintptr_t times) {}

  /@ requires size >= UNIT; terminates \true; assigns \nothing;
     ensures rounded_up: address + BuddySkip(address, size) == size * \result;
     ensures small: \result <= UINTPTR_MAX / 2; @/
  uintptr_t sizes_up_to(uintptr_t address, size_t size)
  {
    return address / size + (address % size != 0);
  }

  /@ requires BuddyRows && Of(Fits, n) && 0 <= k <= n.order && size == Bytes(k) >= UNIT;
     terminates \true; assigns \nothing;
     ensures aligned: BuddyMultiple(address + Of(Start, n) + BuddySkip(address, size), size); @/
  void skip_aligns_node(node n, int k, size_t size, uintptr_t address)
  {
    row_is_in_pool(n.order);
    product_is_a_multiple(size, sizes_up_to(address, size) + sizes_before_node(n.order, n.index, k));
  }
*/

/* Lemmas about numbers. Each is a ghost function: its contract is the statement, its body is the
 * proof, and recursion or a loop is induction. */

/*@ ghost
  /@ terminates \true; decreases large; assigns \nothing;
     ensures ordered: small <= large ==> 0 <= BinFor(small) <= BinFor(large);
     ensures past_exact_bins: large >= 8 ==> BinFor(large) >= 8; @/
  void bin_is_monotonic(uint32_t small, uint32_t large)
  {
    if (large >= 8) bin_is_monotonic(small / 2, large / 2);
  }

  /@ requires shift >= 1; terminates \true; assigns \nothing;
     ensures halved: (n >> shift) == ((n / 2) >> (shift - 1)); @/
  void halve(uint32_t n, uint32_t shift)
  {
    /@ assert once: (n >> 1) == n / 2; @/
  }

  /@ requires highest: 2 <= high < 34 && (cells >> high) == 1;
     terminates \true; decreases high; assigns \nothing;
     ensures three_bits: cells >= 4 && 4 <= (cells >> (high - 2)) < 8;
     ensures formula: BinFor(cells) == 4 * (high - 2) + (cells >> (high - 2)); @/
  void bin_by_shift(uint32_t cells, uint32_t high)
  {
    halve(cells, high);
    if (high > 2) {
      halve(cells, high - 2);
      bin_by_shift(cells / 2, high - 1);
    } else {
      halve(cells / 2, high - 1);
    }
  }

  // Each step is as far as a prover will unfold the definition.
  /@ terminates \true; assigns \nothing;
     ensures last: BinFor(MAX_CELLS - 1) < HP_BINS; @/
  void last_bin(void)
  {
    /@ assert step: BinFor(0x100) == 28; @/
    /@ assert step: BinFor(0x2000) == 48; @/
    /@ assert step: BinFor(0x40000) == 68; @/
    /@ assert step: BinFor(0x800000) == 88; @/
    /@ assert step: BinFor(0x20000000) == 112; @/
    bin_is_monotonic(MAX_CELLS - 1, 0x20000000);
  }

  /@ requires cells < MAX_CELLS && shift < 32 && ((cells / 8 * 2 + 1) >> shift) == 1;
     terminates \true; assigns \nothing;
     ensures formula: BinFor(cells) == 4 * shift + (cells >> shift) < HP_BINS && 0 <= (cells >> shift); @/
  void bin_formula(uint32_t cells, uint32_t shift)
  {
    last_bin();
    bin_is_monotonic(cells, MAX_CELLS - 1);
    if (shift > 0) {
      halve(cells / 8 * 2 + 1, shift);
      halve(cells, shift + 2);
      halve(cells / 2, shift + 1);
      halve(cells / 2 / 2, shift);
      /@ assert eighth: (cells / 8 * 2 + 1) / 2 == cells / 2 / 2 / 2; @/
      bin_by_shift(cells, shift + 2);
    }
  }

  /@ terminates \true; assigns \nothing;
     ensures shifted: \forall integer k; shift <= k ==> (Bit(bits, k) <==> Bit(bits >> shift, k - shift));
     ensures beyond: \forall integer k; 0 <= k && 32 <= k + shift ==> !Bit(bits >> shift, k);
     ensures zero: \forall integer k; !Bit(0, k); @/
  void shifted_bits(uint32_t bits, uint32_t shift) {}

  /@ requires position < 32; terminates \true; assigns \nothing;
     ensures fits: (uint32_t)(1 << position) == 1 << position; @/
  void bit_fits(uint32_t position) {}

  /@ requires PowerOfTwo(n); terminates \true; decreases n; assigns \nothing;
     ensures large: n > HP_ALIGN ==> n % HP_ALIGN == 0;
     ensures small: n <= HP_ALIGN ==> n == 1 || n == 2 || n == 4 || n == 8 || n == HP_ALIGN;
     ensures implied: n <= HP_ALIGN ==>
       \forall integer address; address >= 0 && Aligned(address, HP_ALIGN) ==> Aligned(address, n); @/
  void powers_divide(size_t n)
  {
    if (n > 1) powers_divide(n / 2);
    /@ assert each: \forall integer address; address >= 0 && Aligned(address, HP_ALIGN) ==>
         Aligned(address, 1) && Aligned(address, 2) && Aligned(address, 4) && Aligned(address, 8); @/
  }

  // Granted room for a block is in the last block already, as all three lie on the grain.
  /@ requires NothingIdle && g_top % GRAIN == 0 && b % GRAIN == 0 && BlockSize(cells);
     requires b == g_resume || (g_resume == 0 && g_top != 0);
     terminates \true; assigns \nothing;
     ensures below_top: CELL * (b + cells + 1) <= g_limit ==> b + cells <= g_top; @/
  void room_is_below_top(uint32_t b, uint32_t cells) {}

  /@ requires top % GRAIN == 0 && g_limit - CELL * (top + 1) < HP_ALIGN;
     requires b % GRAIN == 0 && g_top % GRAIN == 0; terminates \true; assigns \nothing;
     ensures block: CELL * (b + MIN_CELLS + 1) <= g_limit ==> b + MIN_CELLS <= top;
     ensures marker: CELL * (g_top + 1) <= g_limit ==> g_top <= top; @/
  void room_is_below(uint32_t top, uint32_t b) {}

  /@ requires b % GRAIN == 0 && bytes % HP_ALIGN == 0; terminates \true; assigns \nothing;
     ensures on_the_grain: (b + bytes / CELL) % GRAIN == 0; @/
  void stays_on_the_grain(uint32_t b, uint32_t bytes) {}

  /@ requires unit > 0; terminates \true; assigns \nothing;
     ensures multiple: Aligned(unit * times, unit); @/
  void multiple(uint32_t unit, uintptr_t times) {}

  /@ requires unit == HP_ALIGN * grains; terminates \true; assigns \nothing;
     ensures multiple: (unit * times) % HP_ALIGN == 0; @/
  void multiple_of_multiple(uint32_t unit, uint32_t grains, uintptr_t times) {}

  /@ requires unit > 0 && unit % HP_ALIGN == 0 && address % HP_ALIGN == 0;
     terminates \true; assigns \nothing;
     ensures excess: 0 <= address % unit < unit && (address % unit) % HP_ALIGN == 0;
     ensures multiples: \forall integer n; \let ahead = n - (address - address % unit);
       ahead == 0 || ahead == unit || ahead == 2 * unit ==> Aligned(n, unit); @/
  void round_up(uintptr_t address, uint32_t unit)
  {
    uintptr_t times = address / unit;
    /@ assert division: address == unit * times + address % unit; @/
    multiple_of_multiple(unit, unit / HP_ALIGN, times);
    multiple(unit, times);
    multiple(unit, times + 1);
    multiple(unit, times + 2);
  }
*/

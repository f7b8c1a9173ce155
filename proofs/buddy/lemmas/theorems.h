/* The invariant speaks only of a node, its parent and its children. These are its consequences for
 * the whole pool, most by induction over the rows. They are ghost functions, as in arithmetic.h. */

/* Each proof first asserts its claim for the nodes that these words open the invariant at. */
#define WithParent(k, i) (AtNode(k, i) && (AtNode((k) + 1, (i) / 2) || (k) == ORDERS - 1))
#define WithChildren(k, i) (AtNode(k, i) && AtNode((k) - 1, 2 * (i)) && AtNode((k) - 1, 2 * (i) + 1))

#define DOWN_THE_ROWS(row) \
  loop invariant in_range: -1 <= row < ORDERS; loop assigns row; loop variant row + 1

/*@ // No block of a higher order overlaps a node of the tree, or one that sticks out of the pool.
    predicate NodeIsClear(integer k, integer i) = Present(k, i) || i >= Length(k) ==>
      \forall integer j, m; k < j && Block(j, m) && AtNode(j, m) ==> Apart(k, i, j, m); */

/*@ ghost
  // A node lies within its parent, which is clear and is no block itself.
  /@ requires BuddyRows && NodesArePlaced && 0 <= k < ORDERS - 1;
     requires parents: \forall integer i; AtNode(k + 1, i) ==> NodeIsClear(k + 1, i);
     terminates \true; assigns \nothing;
     ensures children: \forall integer i; AtNode(k, i) ==> NodeIsClear(k, i); @/
  void clear_nodes_have_clear_children(int k)
  {
    row_is_in_order(k + 1);
    row_nests(k);
    /@ assert parent: \forall integer i; WithParent(k, i) && (Present(k, i) || i >= Length(k)) ==>
         Split(k + 1, i / 2) || i / 2 >= Length(k + 1); @/
    /@ assert opened: \forall integer i; WithParent(k, i) ==> NodeIsClear(k, i); @/
  }

  /@ requires BuddyRows && NodesArePlaced && 0 <= k < ORDERS;
     requires clear: \forall integer j, m; AtNode(j, m) ==> NodeIsClear(j, m);
     terminates \true; assigns \nothing;
     ensures in_pool: \forall integer i; Block(k, i) ==> InPool(k, i);
     ensures alone: \forall integer i; AtNode(k, i) ==> NodeIsAlone(k, i); @/
  void clear_blocks_are_alone(int k)
  {
    /@ assert fit: \forall integer i; AtNode(k, i) && Block(k, i) ==> i < Length(k); @/
    row_is_in_pool(k);
    row_is_in_order(k);
  }

  /@ requires BuddyRows && NodesArePlaced; terminates \true; assigns \nothing;
     ensures in_pool: BuddyInPool;
     ensures disjoint: BuddyDisjoint; @/
  void buddy_blocks_are_apart(void)
  {
    /@ loop invariant clear: \forall integer k, i; k > row && AtNode(k, i) ==> NodeIsClear(k, i);
       loop invariant below_top: row < ORDERS - 1;
       DOWN_THE_ROWS(row); @/
    for (int row = ORDERS - 2; row >= 0; row--)
      clear_nodes_have_clear_children(row);

    /@ loop invariant in_pool: \forall integer k, i; k > row && Block(k, i) ==> InPool(k, i);
       loop invariant alone: \forall integer k, i; k > row && AtNode(k, i) ==> NodeIsAlone(k, i);
       DOWN_THE_ROWS(row); @/
    for (int row = ORDERS - 1; row >= 0; row--)
      clear_blocks_are_alone(row);
  }

  /@ requires BuddyTree; terminates \true; assigns \nothing;
     ensures merged: BuddyMerged; @/
  void free_buddies_have_merged(void)
  {
    /@ assert opened: \forall integer k, i; WithParent(k, i) && AtNode(k, i + 1) &&
         Free(k, i) && i % 2 == 0 ==> !Free(k, i + 1); @/
  }

  // With nothing live, a lowest split node would have two free children.
  /@ requires BuddyTree; terminates \true; assigns \nothing;
     ensures as_new: (\forall integer k, i; !Live(k, i)) ==> BuddyAsNew; @/
  void nothing_live_leaves_roots(void)
  {
    /@ loop invariant in_range: 1 <= row <= ORDERS;
       loop invariant unsplit: (\forall integer k, i; !Live(k, i)) ==>
         \forall integer k, i; k < row ==> !Split(k, i);
       loop assigns row;
       loop variant ORDERS - row; @/
    for (int row = 1; row < ORDERS; row++) {
      /@ assert fits: \forall integer i; AtNode(row, i) && Split(row, i) ==> 2 * i + 1 < Length(row - 1); @/
      /@ assert opened: (\forall integer k, i; !Live(k, i)) ==>
           \forall integer i; WithChildren(row, i) ==> !Split(row, i); @/
    }
    /@ assert opened: (\forall integer k, i; !Live(k, i)) ==>
         \forall integer k, i; AtNode(k, i) ==> g_mark[k][i] == (Root(k, i) ? FREE(k) : ABSENT); @/
  }

  /@ requires BuddyRows && NodesArePlaced && \forall integer k, i; AtNode(k, i) && Root(k, i) ==> Free(k, i);
     terminates \true; assigns \nothing;
     ensures as_new: BuddyAsNew && MarksAreKnown && MarksAreDue; @/
  void free_roots_are_all(void)
  {
    /@ loop invariant as_new: \forall integer k, i; k > row && InRange(k, i) ==>
         g_mark[k][i] == (Root(k, i) ? FREE(k) : ABSENT);
       DOWN_THE_ROWS(row); @/
    for (int row = ORDERS - 1; row >= 0; row--) {
      /@ assert opened: \forall integer i; AtNode(row, i) ==>
           g_mark[row][i] == (Root(row, i) ? FREE(row) : ABSENT); @/
    }
  }

  /@ requires BuddyTree && limit > ABSENT && \forall integer k, i; Root(k, i) ==> g_mark[k][i] < limit;
     terminates \true; assigns \nothing;
     ensures bounded: \forall integer k, i; InRange(k, i) ==> g_mark[k][i] < limit; @/
  void roots_bound_all_marks(int limit)
  {
    /@ loop invariant bounded: \forall integer k, i; k > row && InRange(k, i) ==> g_mark[k][i] < limit;
       DOWN_THE_ROWS(row); @/
    for (int row = ORDERS - 1; row >= 0; row--) {
      /@ assert opened: \forall integer i; WithParent(row, i) ==> g_mark[row][i] < limit; @/
    }
  }

  /@ requires BuddyTree && AtNode(k, i) && Present(k, i);
     terminates \true; decreases k; assigns \nothing;
     ensures found: g_mark[k][i] >= FREE(0) ==> \exists integer j, m; Free(j, m) && FREE(j) == g_mark[k][i]; @/
  void mark_has_its_block(int k, size_t i)
  {
    if (LIVE < g_mark[k][i] && g_mark[k][i] < FREE(k)) {
      /@ assert opened: 2 * i + 1 < Length(k - 1) && WithChildren(k, i); @/
      mark_has_its_block(k - 1, 2 * i);
      mark_has_its_block(k - 1, 2 * i + 1);
    }
  }

  /@ requires BuddyRows && NodesArePlaced;
     requires roots: \forall integer k, i; Root(k, i) ==> SoundFromNode(k, i);
     terminates \true; assigns \nothing;
     ensures known: MarksAreKnown;
     ensures due: MarksAreDue; @/
  void sound_roots_are_enough(void)
  {
    /@ loop invariant sound: \forall integer k, i; k > row && AtNode(k, i) && Present(k, i) ==>
         SoundFromNode(k, i);
       DOWN_THE_ROWS(row); @/
    for (int row = ORDERS - 1; row >= 0; row--) {
      /@ assert opened: \forall integer i; WithParent(row, i) && Present(row, i) ==>
           SoundFromNode(row, i); @/
    }
  }

  /@ requires BuddyRows && InRange(k, i) && \valid_read(g_pool + (0 .. POOL_END - 1));
     terminates \true;
     assigns g_mark[k][i];
     ensures placed: NodeIsPlaced(k, i);
     ensures stored: MarkIsStored(k, i); @/
  void read_one_mark(int k, size_t i)
  {
    g_mark[k][i] = ABSENT;
    if (i < Length(k) && (i >= 2 * Length(k + 1) ||
                          (LIVE < g_mark[k + 1][i / 2] && g_mark[k + 1][i / 2] < FREE(k + 1))))
      g_mark[k][i] = Stored(k, i);
  }

  // Whatever a pool holds, there is a model that describes it.
  /@ requires BuddyRows && \valid_read(g_pool + (0 .. POOL_END - 1));
     terminates \true;
     assigns g_tree;
     ensures placed: NodesArePlaced;
     ensures stored: MarksAreStored;
     ensures only_one: \old(NodesArePlaced && MarksAreStored) ==> SameMarks(Pre, Post); @/
  void read_marks_into_model(void)
  {
    int row = ORDERS - 1;
    size_t next = 0;
    /@ loop invariant in_range: -1 <= row < ORDERS && next < MAX_UNITS;
       loop invariant read: \forall integer k, i; AtNode(k, i) && (k > row || (k == row && i < next)) ==>
         NodeIsPlaced(k, i) && MarkIsStored(k, i);
       loop invariant only_one: \at(NodesArePlaced && MarksAreStored, Pre) ==> SameMarks(Pre, Here);
       loop assigns row, next, g_tree;
       loop variant (row + 1) * MAX_UNITS - next; @/
    while (row >= 0) {
      /@ assert focus: AtNode(row, next); @/
      read_one_mark(row, next);
      if (++next == MAX_UNITS) {
        next = 0;
        row--;
      }
    }
  }
*/

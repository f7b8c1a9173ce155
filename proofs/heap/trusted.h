/* The contracts of allocator/heap/platform.h. Only these and those of lock.h are assumed. */

/* Granted bytes at an aligned address are valid memory, and cell j is the 8 bytes at Address(j). */
/*@ requires granted: Usable(heap, first, count);
    terminates \true;
    assigns \result \from g_cells, first;
    ensures \result == g_cells + first && \valid(\result + (0 .. count - 1)); */
static inline cell *cells_at(const hp_heap *heap, block first, cell_count count);

#define GRANT (increment > 0 && \result != REFUSED)
#define TAKEN_BACK (increment < 0 && \result != REFUSED)
#define JUMP (GRANT && g_limit != 0 && \result != g_base + g_limit)
#define STRAY (JUMP && (\result < g_base + g_limit || \result + increment > g_base + HP_MAX_HEAP))

/* The source may refuse any call, grant at any address, and overwrite all beyond the end marker.
 * It never grants a byte twice. Between our look at the break and our giving back, others may
 * raise the break over bytes that are not ours, but not lower it. */
/*@ requires has_source: \valid_read(heap) && HasSource(heap);
    requires not_too_much: -HP_MAX_HEAP <= increment <= HP_MAX_HEAP;
    requires gives_back_its_own: Granted(g_source.last_break + increment, g_source.last_break);
    terminates \true;
    assigns SOURCE, g_cells[g_top + 1 .. MAX_CELLS - 1];

    ensures fresh: GRANT ==> \result + increment <= UINTPTR_MAX &&
      \forall integer a; \result <= a < \result + increment ==> \old(g_granted[a]) == 0;
    ensures orderly: TAKEN_BACK ==> \result >= \old(g_source.last_break) &&
      \forall integer a; \old(g_source.last_break) <= a < \result ==> \old(g_granted[a]) == 0;
    ensures granted: \forall integer a; g_granted[a] ==
      (GRANT && \result <= a < \result + increment ? 1 :
       TAKEN_BACK && \result + increment <= a < \result ? 0 : \old(g_granted[a]));

    // The rest assumes nothing of the source: it keeps the record that other contracts cite.
    ensures last_break: \result != REFUSED ==> g_source.last_break == \result + increment;
    ensures denied: g_source.denied ==
      (increment > 0 && (\result == REFUSED || STRAY) ? increment : \old(g_source.denied));
    ensures jumped: g_source.jumped <==> \old(g_source.jumped) || JUMP;
    ensures ever_jumped: g_ever_jumped <==> \old(g_ever_jumped) || JUMP;
    ensures withheld: g_source.withheld <==> \old(g_source.withheld) ||
      (increment == 0 && \result != g_base + g_limit) ||
      (increment < 0 && \result != \old(g_source.last_break));
    ensures erratic: g_source.erratic <==> \old(g_source.erratic) || STRAY ||
      (TAKEN_BACK && \result != \old(g_source.last_break)); */
static inline uintptr_t move_break(const hp_heap *heap, intptr_t increment);

/* It may also not return. */
/*@ requires unlocked: !g_lock.is_held;
    terminates \true;
    assigns STOP;
    ensures Stopped(heap, pointer); */
static inline void stop_misuse(hp_heap *heap, void *pointer);

/*@ requires not_zero: bits != 0;
    terminates \true;
    assigns \nothing;
    ensures \result < 32 && (bits >> \result) == 1; */
static inline uint32_t highest_bit(uint32_t bits);

/*@ requires not_zero: bits != 0;
    terminates \true;
    assigns \nothing;
    ensures \result < 32 && Bit(bits, \result);
    ensures \forall integer position; 0 <= position < \result ==> !Bit(bits, position); */
static inline uint32_t lowest_bit(uint32_t bits);

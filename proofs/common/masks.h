/* What & does with the masks of an alignment. WP defines & bit by bit, and has no rule that leads
 * from there to arithmetic. Only a user's files that have an & are given these. */

#define HP_MASKS(unit) \
  axiom hp_mask_low_##unit: \forall integer x; 0 <= x ==> (x & (unit - 1)) == x % unit; \
  axiom hp_mask_int_##unit: \forall integer x; 0 <= x ==> (x & -unit) == x - x % unit; \
  axiom hp_mask_32_##unit: \forall integer x; 0 <= x < 0x100000000 ==> \
    (x & (0x100000000 - unit)) == x - x % unit; \
  axiom hp_mask_64_##unit: \forall integer x; 0 <= x < 0x10000000000000000 ==> \
    (x & (0x10000000000000000 - unit)) == x - x % unit;

/*@ axiomatic hp_masks {
      HP_MASKS(2) HP_MASKS(4) HP_MASKS(8) HP_MASKS(16) HP_MASKS(32) HP_MASKS(64) HP_MASKS(128)
      HP_MASKS(256) HP_MASKS(512) HP_MASKS(1024) HP_MASKS(2048) HP_MASKS(4096)
    } */

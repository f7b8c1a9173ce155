/* A pointer that is made from a number has that number as its address.
 *
 * Frama-C 25 tells the provers so. In Frama-C 34 only WP's simplifier knows it, which does not look
 * into predicates or branches. It proves this assertion, and the provers then have it as a hypothesis.
 * With one \forall for both variables, it would simplify the hypothesis away. */
#if HP_FRAMA_C == 25 /* where saying it twice costs z3 up to a hundred times the steps */
#define CASTS_KEEP_ADDRESSES assert 0 == 0
#else
#define CASTS_KEEP_ADDRESSES assert casts_keep_addresses: \forall void *pointer; \
  \forall uintptr_t number; pointer == (void *)number ==> (uintptr_t)pointer == number
#endif

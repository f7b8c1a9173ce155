/* The contracts of allocator/buddy/chars.h, which are assumed. */

/* No proof uses these two. Frama-C wants to know what any declared function assigns. */
//@ assigns ((char *)to)[0 .. count - 1], \result \from to, count, ((const char *)from)[0 .. count - 1];
void *memcpy(void *restrict to, const void *restrict from, size_t count);
//@ assigns ((char *)to)[0 .. count - 1], \result \from to, count, value;
void *memset(void *to, int value, size_t count);

/*@ requires valid: \valid(memory + (to .. to + count - 1)) && \valid_read(memory + (from .. from + count - 1));
    requires apart: to + count <= from || from + count <= to;
    terminates \true;
    assigns memory[to .. to + count - 1];
    ensures copied: \forall integer a; to <= a < to + count ==> memory[a] == \old(memory[a - to + from]); */
static inline void copy_chars(char *memory, size_t to, size_t from, size_t count);

/*@ requires valid: \valid(to + (0 .. count - 1));
    terminates \true;
    assigns to[0 .. count - 1];
    ensures zeroed: \forall integer a; 0 <= a < count ==> to[a] == 0; */
static inline void zero_chars(char *to, size_t count);

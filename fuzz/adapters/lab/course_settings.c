/* Compiled after a course's own config.h, only to have the compiler work out its numbers. */
#ifdef ALIGNMENT
const long long course_alignment = ALIGNMENT;
#endif

#if defined MAX_HEAP
const long long course_heap_limit = MAX_HEAP;
#elif defined MAX_DENSE_HEAP
const long long course_heap_limit = MAX_DENSE_HEAP;
#elif defined MAX_HEAP_SIZE
const long long course_heap_limit = MAX_HEAP_SIZE;
#endif

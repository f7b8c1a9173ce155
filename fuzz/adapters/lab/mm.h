/* What a malloc-lab hand-in defines. HEAPPROOF_LAB is the generation. */
#ifndef LAB_MM_H
#define LAB_MM_H

#include <stdio.h>

#if HEAPPROOF_LAB >= 2016
#include <stdbool.h>

bool mm_init(void);
bool mm_checkheap(int);
#else
int mm_init(void);
#endif

void *mm_malloc(size_t);
void mm_free(void *);
void *mm_realloc(void *, size_t);

#if HEAPPROOF_LAB >= 2015
void *mm_calloc(size_t, size_t);
#endif

#if HEAPPROOF_LAB == 2015
void mm_checkheap(int);
#endif

#if HEAPPROOF_LAB < 2016
typedef struct {
    char *teamname;
    char *name1, *id1;
    char *name2, *id2;
} team_t;
#endif

#endif

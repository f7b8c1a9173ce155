/* The assertion macros that some of the labs hand out. */
#ifndef LAB_CONTRACTS_H
#define LAB_CONTRACTS_H

#include <assert.h>

#ifdef DEBUG
#define ASSERT(condition) assert(condition)
#else
#define ASSERT(condition) ((void)0)
#endif

#define REQUIRES ASSERT
#define ENSURES ASSERT

#endif

#ifndef CLASSES_ON_SBRK_H
#define CLASSES_ON_SBRK_H

#include "classes.h"

#include <unistd.h>

static char *fresh_memory(size_t size)
{
    char *start = sbrk((intptr_t)size);
    return start == (char *)-1 ? NULL : start;
}

#endif

/* An allocator whose figures can be worked out by hand. Each block takes its size, rounded up to
   16, and a header of 16. Only the last block is ever given back. The tests define one habit. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

enum { HEADER = 16 };

#ifdef IN_POOL
/* From the far end down, where the highest address says nothing. */
static char *bottom, *top;

bool target_init(void *memory, size_t size)
{
    bottom = memory;
    top = (char *)((uintptr_t)(bottom + size) & -(uintptr_t)HEADER);
    return true;
}

static char *take(size_t room)
{
    return room > (size_t)(top - bottom) ? NULL : (top -= room);
}

static void give_back(const char *start, size_t room)
{
    (void)start, (void)room;
}
#else
static char *take(size_t room)
{
#ifdef SMALL
    static size_t taken;
    if ((taken += room) > 1000)
        return NULL;
#elif defined OVERLAPS
    room = HEADER;
#elif defined HANGS
    while (room > 1000)
        pause();
#endif
    char *start = sbrk((intptr_t)room);
    return start == (void *)-1 ? NULL : start;
}

static void give_back(const char *start, size_t room)
{
    if (start + room == sbrk(0))
        sbrk(-(intptr_t)room);
}
#endif

static size_t room_for(size_t size)
{
    return (size + HEADER - 1) / HEADER * HEADER + HEADER;
}

void *target_malloc(size_t size)
{
    char *start = size > INT32_MAX ? NULL : take(room_for(size));
    return start == NULL ? NULL : start + HEADER;
}

void target_free_sized(void *block, size_t size)
{
    if (block != NULL)
        give_back((char *)block - HEADER, room_for(size));
}

#include "system.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void restore_errno(const int *saved)
{
    errno = *saved;
}

#define KEEP_ERRNO __attribute__((cleanup(restore_errno), unused)) const int saved_errno = errno

size_t page_size(void)
{
    return (size_t)getpagesize();
}

unsigned processor_count(void)
{
    KEEP_ERRNO;
    cpu_set_t allowed; /* the call fails if the machine has more processors than this holds */
    bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    return known ? (unsigned)CPU_COUNT(&allowed) : CPU_SETSIZE;
}

/* Not through clock_gettime, which libfaketime and its like replace with one that allocates. */
unsigned milliseconds(void)
{
    KEEP_ERRNO;
    struct {
        long seconds, nanoseconds;
    } now = {0, 0};
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC_COARSE, &now);
    return (unsigned)now.seconds * 1000 + (unsigned)(now.nanoseconds / 1000000);
}

static uintptr_t address_or_zero(const void *answer)
{
    return answer == MAP_FAILED ? 0 : (uintptr_t)answer;
}

static uintptr_t map_near(uintptr_t hint, size_t size)
{
    KEEP_ERRNO;
    return address_or_zero(
        mmap((void *)hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

uintptr_t map_pages(size_t size)
{
    return map_near(0, size);
}

bool can_map(size_t size)
{
    uintptr_t start = map_pages(size);
    if (start != 0)
        unmap_pages(start, size);
    return start != 0;
}

/* Linux follows a hint if the range is vacant, and never replaces a mapping for one. */
enum outcome map_pages_at(uintptr_t start, size_t size)
{
    uintptr_t found = map_near(start, size);
    if (found == 0)
        return NO_MEMORY;
    if (found == start)
        return DONE;
    unmap_pages(found, size);
    return NO_ROOM;
}

uintptr_t remap_pages(uintptr_t start, size_t old_size, size_t size)
{
    KEEP_ERRNO;
    return address_or_zero(mremap((void *)start, old_size, size, MREMAP_MAYMOVE));
}

bool unmap_pages(uintptr_t start, size_t size)
{
    KEEP_ERRNO;
    return size == 0 || munmap((void *)start, size) == 0;
}

bool discard_pages(uintptr_t start, uintptr_t end)
{
    KEEP_ERRNO;
    start = round_up(start, page_size());
    end = round_down(end, page_size());
    return start < end && madvise((void *)start, end - start, MADV_DONTNEED) == 0;
}

void want_huge_pages(uintptr_t start, size_t size, bool wanted)
{
    KEEP_ERRNO;
    madvise((void *)start, size, wanted ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

static char *append(char *end, const char *text)
{
    while (*text != '\0')
        *end++ = *text++;
    return end;
}

/* Without stdio, which may allocate. */
void stop_program(const char *call, const void *pointer, const char *complaint)
{
    char line[160];
    char *end = append(append(append(line, "heapproof-malloc: "), call), "(0x");
    for (int shift = 8 * sizeof pointer - 4; shift >= 0; shift -= 4)
        if ((uintptr_t)pointer >> shift != 0)
            *end++ = "0123456789abcdef"[((uintptr_t)pointer >> shift) % 16];
    end = append(append(append(end, "): "), complaint), "\n");
    (void)!write(STDERR_FILENO, line, (size_t)(end - line));
    abort();
}

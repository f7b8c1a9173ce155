/* mmap and its relatives. Private, anonymous memory that may be read and written is the harness's
   own work, which is quick. All else is left to the real kernel, within the simulated space. */
#ifndef SYSTEM_MEMORY_MAPPINGS_H
#define SYSTEM_MEMORY_MAPPINGS_H

#include "system/memory/space.h"

#include <sys/mman.h>

#define LARGEST_NEAR (4 * MIB) /* near addresses are kept for small sizes, to spare the poisoning */
#define HUGE_PAGE (2 * MIB)
#define READ_WRITE (PROT_READ | PROT_WRITE)

struct system;

struct mappings {
    struct range_set mapped;     /* by mmap, with or without access */
    struct range_set restricted; /* whose protection is not READ_WRITE, be they mapped or not */
    struct range_set backed;     /* by a file, or shared */
    struct range_set moved;   /* by the kernel, which never again joins these to their neighbours */
    struct range_set huge;    /* by MAP_HUGETLB */
    struct range_set locked;  /* by mlock; a real lock would outlast the sequence */
    struct range_set guarded; /* by MADV_GUARD_INSTALL, which the real kernel carries out */
    bool locks_new;           /* after MCL_FUTURE */
    uintptr_t search_from;    /* spares a walk over the full part of the area */
    uintptr_t latest_vacancy, top;
    bool is_crowded; /* there have been too many mappings and pieces to search them all */
    size_t page;     /* 0 until the target asks for the size, or relies on it */
};

void mappings_reset(struct system *system);

/* Pages are larger than 4 KiB only for a target that asks before it maps any. */
size_t page_size(struct system *system, bool is_asked);

static inline bool covers(const struct range_set *set, uintptr_t start, uintptr_t end)
{
    const struct range *range = range_after(set, start);
    return range != NULL && range->start <= start && end <= range->end && start <= end;
}

static inline bool touches(const struct range_set *set, uintptr_t start, uintptr_t end)
{
    return set->count > 0 && start < end && range_overlapping(set, start, end) != NULL;
}

/* Notes the mistake, and fails with EINVAL. */
intptr_t reject(struct system *system, const char *function, const char *mistake);

/* placement.c. These return 0 if there is no room. */
uintptr_t lowest_room(struct system *system, size_t size, size_t alignment, size_t gap);
uintptr_t place_mapping(struct system *system, uintptr_t hint, size_t size, int access, int flags);
bool is_vacant(struct system *system, uintptr_t start, size_t size);
void note_vacancy(struct system *system, uintptr_t start);

/* mappings.c. These take whole pages. */
void open_mapping(struct system *system, uintptr_t start, size_t size, int access);
void unmap(struct system *system, uintptr_t start, uintptr_t end);

/* Makes fixed addresses part of the space. False, with errno, where Linux would refuse them. */
bool claim_address(struct system *system, uintptr_t start, size_t size);

/* protection.c. For pages that the target has, from any source. */
void change_access(struct system *system, uintptr_t start, uintptr_t end, int access);
void discard_pages(struct system *system, uintptr_t start, uintptr_t end);
void unlock_and_unguard(struct mappings *mappings, uintptr_t start, uintptr_t end);

void *simulated_mmap64(void *wanted, size_t length, int access, int flags, int file,
                       int64_t offset);
int simulated_munmap(void *address, size_t length);
void *simulated_mremap(void *address, size_t old_length, size_t length, int flags, void *wanted);
int simulated_mprotect(void *address, size_t length, int access);
int simulated_madvise(void *address, size_t length, int advice);
int simulated_mlock(void *address, size_t length);
int simulated_munlock(void *address, size_t length);
int simulated_mlockall(int flags);
int simulated_munlockall(void);
int simulated_msync(void *address, size_t length);
int simulated_mincore(void *address, size_t length, unsigned char *pages);

#endif

#include "system/system.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdarg.h>

enum { MOST_NAMED = 32, LONGEST_NAME = 128 };

void name_unsimulated(const char *format, ...)
{
    static char names[MOST_NAMED + 1][LONGEST_NAME];
    static size_t count;
    va_list arguments;
    enter_system();
    va_start(arguments, format);
    vsnprintf(names[count], LONGEST_NAME, format, arguments);
    va_end(arguments);
    size_t first = 0;
    while (strcmp(names[first], names[count]) != 0)
        first++;
    if (first == count && count < MOST_NAMED) {
        const char *path = getenv("HEAPPROOF_UNSIMULATED");
        int error = errno,
            file = path == NULL ? -1 : open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
        dprintf(file, "%s\n", names[count++]);
        close(file);
        errno = error;
    }
    leave_system();
}

void simulated_refused(void)
{
    cut_short(current_system->verdict, CUT_NOT_SIMULATED);
}

long simulated_absent(void)
{
    return fail_with(ENOSYS);
}

/* attach.sh writes this table for a target that calls dlsym. */
__attribute__((weak)) extern const struct replacement simulated_symbols[];

/* Also stands for dlvsym. */
void *simulated_dlsym(void *library, const char *name)
{
    for (const struct replacement *row = simulated_symbols; row && row->name != NULL; row++)
        if (row->function != NULL && strcmp(row->name, name) == 0)
            return (void *)row->function;
    enter_system();
    void *symbol = dlsym(library, name);
    if (symbol != NULL)
        name_unsimulated("%s", name);
    leave_system();
    return symbol;
}

/* attach.sh defines these for a heap that starts at a linker's symbol and names no end. */
__attribute__((weak)) extern char open_heap_start[];
__attribute__((weak)) const char *__asan_locate_address(void *address, char *name, size_t name_size,
                                                        void **region, size_t *region_size);
extern char _end[];

/* Where the real system puts things, and where a damaged pointer hardly ever leads. */
static bool is_real_memory(struct system *system, struct bytes bytes)
{
    uintptr_t page = round_down(bytes.start, PAGE_BYTES);
    Dl_info unused;
    struct link_map *owner = NULL;
    if (__asan_locate_address != NULL &&
        strcmp(__asan_locate_address((void *)bytes.start, NULL, 0, NULL, NULL), "heap") == 0)
        return true;
    /* A library that is the target has known bounds, as the program's own objects have. */
    if (dladdr1((void *)bytes.start, &unused, (void **)&owner, RTLD_DL_LINKMAP) != 0)
        return owner->l_prev != NULL && !profile.is_simulated_library;
    bool is_in_break = bytes.start > (uintptr_t)_end && bytes.start < (uintptr_t)sbrk(0);
    bool is_high = sizeof(void *) == 8 && bytes.start > getauxval(AT_EXECFN) / 2;
    return (is_in_break || is_high) && !is_on_a_stack(&system->scheduler, bytes.start) &&
           bytes.size < PTRDIFF_MAX &&
           msync((void *)page, bytes.start + bytes.size - page, MS_ASYNC) == 0;
}

void cut_if_not_simulated(struct system *system, struct bytes bytes)
{
    if (space_contains(&system->space, bytes.start))
        return;
    uintptr_t open_heap = (uintptr_t)open_heap_start;
    if (open_heap != 0 && bytes.start >= open_heap && bytes.start - open_heap <= INT32_MAX &&
        bytes.size <= INT32_MAX)
        cut_short(system->verdict, CUT_LINKER_HEAP);
    if (!context.in_target && is_real_memory(system, bytes))
        cut_short(system->verdict, CUT_FOREIGN_MEMORY);
}

void cut_if_a_thread_was_due(struct system *system, bool is_asleep)
{
    /* All threads share one real thread, so a real wait stops them all. */
    if (is_asleep && system->scheduler.present > 1)
        cut_short(system->verdict, CUT_NOT_SIMULATED);
    /* Only the build for threads can interrupt a loop that waits for the allocator's own thread. */
    if (!has_threads() && has_own_threads(&system->scheduler))
        cut_short(system->verdict, CUT_OWN_THREAD);
}

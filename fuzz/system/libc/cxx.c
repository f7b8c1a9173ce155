/* C++'s new, and its exceptions. The library's functions are known by their mangled names. */
#include "system/system.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { NEW_ALIGNMENT = 16 };

typedef void new_handler(void);
__attribute__((weak)) new_handler *get_new_handler(void) __asm__("_ZSt15get_new_handlerv");
__attribute__((weak, noreturn)) void throw_bad_alloc(void) __asm__("_ZSt17__throw_bad_allocv");
__attribute__((weak, noreturn)) void __cxa_throw(void *exception, void *type,
                                                 void (*destructor)(void *));
__attribute__((weak)) char *__cxa_demangle(const char *name, char *buffer, size_t *size,
                                           int *status);

void *simulated_nothrow_aligned_new(size_t size, size_t alignment)
{
    /* Nothing could catch what a constructor of a static object throws. */
    struct grants *grants = &current_system->grants;
    bool was_generous = grants->is_generous;
    grants->is_generous |= current_system->statics.are_being_constructed;
    void *block = simulated_memalign(alignment, size);
    grants->is_generous = was_generous;
    return block;
}

void *simulated_aligned_new(size_t size, size_t alignment)
{
    void *block;
    while ((block = simulated_nothrow_aligned_new(size, alignment)) == NULL) {
        new_handler *handler = get_new_handler != NULL ? get_new_handler() : NULL;
        current_system->thrown_at = CALLER;
        current_system->new_refused_in = context.number;
        if (handler == NULL)
            throw_bad_alloc();
        handler();
    }
    return block;
}

void *simulated_new(size_t size)
{
    return simulated_aligned_new(size, NEW_ALIGNMENT);
}

void cut_if_libstdcxx_failed(struct system *system, uintptr_t instruction)
{
    Dl_info found;
    if (system->new_refused_in == context.number && dladdr((void *)instruction, &found) != 0 &&
        strstr(found.dli_fname, "libstdc++") != NULL)
        cut_short(system->verdict, CUT_STANDARD_LIBRARY);
}

void simulated_cxa_throw(void *exception, void *type, void (*destructor)(void *))
{
    current_system->thrown_at = CALLER;
    __cxa_throw(exception, type, destructor);
}

void fail_for_exception(const char *type, const char *what)
{
    struct system *system = enter_system();
    char *name = __cxa_demangle(type, NULL, NULL, NULL);
    struct finding *finding = open_finding(system->verdict, RULE_EXCEPTION, system->thrown_at);
    if (finding != NULL) {
        snprintf(finding->remark, REMARK_SIZE, "%s%s%s", name != NULL ? name : type,
                 what != NULL ? ": " : "", what != NULL ? what : "");
        finding->frames[0] = (void *)system->thrown_at; /* the stack has been unwound */
        finding->frame_count = system->thrown_at != 0;
    }
    free(name);
    system->verdict->leave(system->verdict);
    abort();
}

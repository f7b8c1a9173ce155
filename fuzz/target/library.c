#include "target/target.h"

#include <dlfcn.h>
#include <err.h>
#include <gnu/lib-names.h>
#include <limits.h>
#include <malloc.h>
#include <string.h>
#include <unistd.h>

#define CARRIED ".library"

/* A program that leaves this machine carries a copy of the library, as PROGRAM.library. */
static const char *carried_or(const char *original)
{
    static char path[PATH_MAX + sizeof CARRIED];
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX);
    if (length < 0)
        return original;
    memcpy(path + length, CARRIED, sizeof CARRIED);
    return access(path, F_OK) == 0 ? path : original;
}

void *library_symbol(const char *path, const char *name)
{
    /* Without DEEPBIND, the library's calloc would call glibc's malloc instead of its own. */
    void *library = dlopen(carried_or(path), RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
    void *symbol = library == NULL ? NULL : dlsym(library, name);
    if (symbol == NULL)
        errx(2, "%s", dlerror());
    /* The harness's own malloc must not move the break under another allocator. */
    if (library != dlopen(LIBC_SO, RTLD_NOW))
        mallopt(M_MMAP_THRESHOLD, 0);
    return symbol;
}

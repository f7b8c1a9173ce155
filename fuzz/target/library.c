#include "target/target.h"

#include <dlfcn.h>
#include <err.h>
#include <gnu/lib-names.h>
#include <malloc.h>

void *library_symbol(const char *path, const char *name)
{
    /* Without DEEPBIND, the library's calloc would call glibc's malloc instead of its own. */
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
    void *symbol = library == NULL ? NULL : dlsym(library, name);
    if (symbol == NULL)
        errx(2, "%s", dlerror());
    /* The harness's own malloc must not move the break under another allocator. */
    if (library != dlopen(LIBC_SO, RTLD_NOW))
        mallopt(M_MMAP_THRESHOLD, 0);
    return symbol;
}

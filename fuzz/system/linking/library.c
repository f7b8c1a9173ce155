#include "system/system.h"

#include <dlfcn.h>
#include <err.h>
#include <gnu/lib-names.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#define CARRIED ".library"

enum { MOST_OBJECTS = 256, DYNAMIC_ENTRIES = 9 };

/* The smallest shared object that needs the library and has a constructor. Its constructor is a
   function of the harness, which thus runs when all is loaded and nothing has yet been set up. */
struct loader {
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[3];
    ElfW(Dyn) dynamic[DYNAMIC_ENTRIES];
    ElfW(Sym) no_symbol;
    void (*constructor)(void);
    char strings[1 + PATH_MAX + sizeof CARRIED];
};

static const ElfW(Phdr) * segment_of_type(const struct link_map *object, unsigned type, size_t nth)
{
    Dl_info found;
    dladdr(object->l_ld, &found);
    const ElfW(Ehdr) *header = found.dli_fbase;
    const ElfW(Phdr) *segments = (const void *)((const char *)header + header->e_phoff);
    for (size_t i = 0; i < header->e_phnum; i++)
        if (segments[i].p_type == type && nth-- == 0)
            return &segments[i];
    return NULL;
}

static void set_access(uintptr_t start, size_t size, int access)
{
    uintptr_t page = round_down(start, PAGE_BYTES);
    if (mprotect((void *)page, start + size - page, access) != 0)
        err(2, "changing the library in memory");
}

static void do_nothing(void) {}

/* The harness runs the constructors after each reset, and the destructors never. */
static void take_constructors(struct statics *statics, const struct link_map *object)
{
    uintptr_t array = 0, size = 0;
    for (ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++) {
        uintptr_t value = entry->d_un.d_val;
        array = entry->d_tag == DT_INIT_ARRAY ? object->l_addr + value : array;
        size = entry->d_tag == DT_INIT_ARRAYSZ ? value : size;
        if (entry->d_tag == DT_INIT)
            add_constructor(statics, object->l_addr + value);
        if (entry->d_tag == DT_INIT || entry->d_tag == DT_FINI)
            entry->d_un.d_ptr = (uintptr_t)do_nothing - object->l_addr;
        if (entry->d_tag == DT_INIT_ARRAYSZ || entry->d_tag == DT_FINI_ARRAYSZ)
            entry->d_un.d_val = 0;
    }
    for (uintptr_t at = array; array != 0 && at < array + size; at += sizeof at)
        add_constructor(statics, *(const uintptr_t *)at);
}

static struct bytes relocated_part(const struct link_map *object)
{
    const ElfW(Phdr) *part = segment_of_type(object, PT_GNU_RELRO, 0);
    return part == NULL ? NO_BYTES : (struct bytes){object->l_addr + part->p_vaddr, part->p_memsz};
}

/* For a function that is not libc's to change, as those of the vDSO are not. */
static void replace_pointers(const struct link_map *object, uintptr_t old, void (*new)(void))
{
    const ElfW(Phdr) * segment;
    for (size_t i = 0; (segment = segment_of_type(object, PT_LOAD, i)) != NULL; i++) {
        uintptr_t start = round_up(object->l_addr + segment->p_vaddr, sizeof old);
        for (uintptr_t at = start;
             (segment->p_flags & PF_W) && at + sizeof old <= start + segment->p_filesz;
             at += sizeof old)
            if (*(uintptr_t *)at == old)
                *(uintptr_t *)at = (uintptr_t) new;
    }
}

/* At the function's entry, so that libc's own calls are replaced too. */
static void replace_functions(void *libc, struct link_map **objects, size_t count,
                              const struct replacement *replacement)
{
    for (; replacement->name != NULL; replacement++) {
        struct link_map *owner = NULL;
        Dl_info unused;
        uint8_t *code = dlsym(libc, replacement->name);
        if (code == NULL || dladdr1(code, &unused, (void **)&owner, RTLD_DL_LINKMAP) == 0)
            continue;
        for (size_t i = 0; owner != libc && i < count; i++)
            replace_pointers(objects[i], (uintptr_t)code, replacement->function);
        if (owner == libc) {
            set_access((uintptr_t)code, JUMP_BYTES, READ_WRITE);
            write_jump(code, replacement->function);
            set_access((uintptr_t)code, JUMP_BYTES, PROT_READ | PROT_EXEC);
        }
    }
}

static void remember_state(struct statics *statics, struct link_map *object)
{
    const ElfW(Phdr) * segment;
    struct bytes constant = relocated_part(object);
    for (size_t i = 0; (segment = segment_of_type(object, PT_LOAD, i)) != NULL; i++) {
        uintptr_t start = object->l_addr + segment->p_vaddr, end = start + segment->p_memsz;
        /* The last page from the file is not made of zeroes when it is dropped, and libc has
           already written to its own zeroes. */
        uintptr_t zeroes = round_up(start + segment->p_filesz, PAGE_BYTES);
        if (!(segment->p_flags & PF_W))
            continue;
        for (uintptr_t at = zeroes; at < end; at++)
            zeroes = *(const char *)at != 0 ? at + 1 : zeroes;
        start = start >= constant.start && start < constant.start + constant.size
                    ? constant.start + constant.size
                    : start;
        remember_object(statics, start, zeroes < end ? zeroes : end, false);
        remember_object(statics, zeroes, end, true);
        range_include(&statics->objects, start, end);
    }
    size_t module;
    if ((segment = segment_of_type(object, PT_TLS, 0)) != NULL &&
        dlinfo(object, RTLD_DI_TLS_MODID, &module) == 0)
        remember_thread_local(statics, module, 0, segment->p_memsz);
}

static struct link_map *loading; /* the loader, once the dynamic linker has it */
static char loader_path[48];     /* not in /proc/self, where a debugger would open its own file */

static void prepare_namespace(void)
{
    struct system *system = current_system;
    struct link_map *objects[MOST_OBJECTS], *libc = NULL;
    size_t count = 0;
    for (struct link_map *object = loading->l_next; object != NULL && count < MOST_OBJECTS;
         object = object->l_next) {
        const char *name = basename(object->l_name);
        libc = strcmp(name, LIBC_SO) == 0 ? object : libc;
        /* libgcc takes no memory, and its constructor is slow in a virtual machine. */
        if (strcmp(name, LD_SO) != 0 && strcmp(name, LIBGCC_S_SO) != 0)
            objects[count++] = object;
    }
    for (size_t i = 0; i < count; i++)
        set_access(relocated_part(objects[i]).start, relocated_part(objects[i]).size, READ_WRITE);
    if (libc != NULL) {
        take_constructors(&system->statics, libc);
        /* Only what has been opened by name can be searched. */
        Lmid_t space;
        dlinfo(loading, RTLD_DI_LMID, &space);
        dlmopen(space, libc->l_name, RTLD_NOW | RTLD_NOLOAD);
        replace_functions(libc, objects, count, system->library.replacements);
        system->library.errno_location = (int *(*)(void))library_symbol(libc, "__errno_location");
        /* Only the first libc of a process may use the break, and this one has it to itself. */
        void (*early_init)(bool) =
            (void (*)(bool))dlvsym(libc, "__libc_early_init", "GLIBC_PRIVATE");
        if (early_init != NULL)
            early_init(true);
    }
    /* What an object needs comes after it in the list. */
    for (size_t i = count; i-- > 0;) {
        if (objects[i] != libc)
            take_constructors(&system->statics, objects[i]);
        remember_state(&system->statics, objects[i]);
    }
}

/* A handle is a link map, and the new namespace is the last that the process has. */
static void on_loaded(void)
{
    enum { MOST_NAMESPACES = 16 };
    for (Lmid_t space = 1; loading == NULL && space < MOST_NAMESPACES; space++)
        loading = dlmopen(space, loader_path, RTLD_NOW | RTLD_NOLOAD);
    if (loading == NULL)
        errx(2, "the library's namespace cannot be found");
    prepare_namespace();
}

static void fill_loader(struct loader *loader, const char *needed)
{
    extern const ElfW(Ehdr) __ehdr_start;
    *loader = (struct loader){
        .header = __ehdr_start,
        .segments = {{.p_type = PT_LOAD,
                      .p_flags = PF_R | PF_W,
                      .p_filesz = sizeof *loader,
                      .p_memsz = sizeof *loader,
                      .p_align = PAGE_BYTES},
                     {.p_type = PT_DYNAMIC,
                      .p_flags = PF_R | PF_W,
                      .p_offset = offsetof(struct loader, dynamic),
                      .p_vaddr = offsetof(struct loader, dynamic),
                      .p_filesz = sizeof loader->dynamic,
                      .p_memsz = sizeof loader->dynamic},
                     {.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W}},
        .dynamic = {{DT_NEEDED, {1}},
                    {DT_STRTAB, {offsetof(struct loader, strings)}},
                    {DT_STRSZ, {sizeof loader->strings}},
                    {DT_SYMTAB, {offsetof(struct loader, no_symbol)}},
                    {DT_SYMENT, {sizeof loader->no_symbol}},
                    {DT_INIT_ARRAY, {offsetof(struct loader, constructor)}},
                    {DT_INIT_ARRAYSZ, {sizeof loader->constructor}},
                    {DT_FLAGS_1, {DF_1_INITFIRST}}},
        .constructor = on_loaded,
    };
    loader->header.e_type = ET_DYN;
    loader->header.e_phoff = offsetof(struct loader, segments);
    loader->header.e_phnum = LENGTH_OF(loader->segments);
    loader->header.e_entry = loader->header.e_shoff = loader->header.e_shnum =
        loader->header.e_shstrndx = 0;
    snprintf(loader->strings + 1, sizeof loader->strings - 1, "%s", needed);
}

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

static void *opened(void *library)
{
    if (library == NULL)
        errx(2, "%s", dlerror());
    return library;
}

void *load_library(const char *path, const struct replacement *replacements)
{
    static struct loader loader;
    /* Without DEEPBIND, the library's calloc would call glibc's malloc instead of its own. */
    if (replacements == NULL)
        return opened(dlopen(carried_or(path), RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND));
    int file = memfd_create("loader", MFD_CLOEXEC);
    fill_loader(&loader, carried_or(path));
    if (write(file, &loader, sizeof loader) != sizeof loader)
        err(2, "loading %s", path);
    snprintf(loader_path, sizeof loader_path, "/proc/%d/fd/%d", getpid(), file);
    current_system->library.replacements = replacements;
    void *library = opened(dlmopen(LM_ID_NEWLM, loader_path, RTLD_NOW));
    close(file);
    return library;
}

void *library_symbol(void *library, const char *name)
{
    return opened(dlsym(library, name));
}

/* Each thread owns pages of equal slots. Another thread frees a slot onto the page's remote list,
   which the owner collects. A thread that exits abandons its pages, and others adopt them. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>

enum { PAGE = 4096, HEADER = 64, CLASSES = 5, NARROWEST = 64 };

struct slot {
    struct slot *next;
};

struct page {
    struct page *next;
    struct slot *local;
    struct slot *_Atomic remote;
    _Atomic unsigned owner, remote_frees;
    unsigned size_class, used;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct page *abandoned[CLASSES];
static _Atomic unsigned last_owner;
static pthread_key_t exit_key;

static _Thread_local struct page *owned[CLASSES];
static _Thread_local unsigned self;
static _Thread_local bool has_ended;

static void free_locally(struct page *page, struct slot *slot)
{
    slot->next = page->local;
    page->local = slot;
    page->used--;
}

static void collect(struct page *page)
{
    struct slot *slot = atomic_exchange(&page->remote, NULL);
    for (struct slot *next; slot != NULL; slot = next) {
        next = slot->next;
        free_locally(page, slot);
    }
}

static void abandon(struct page *page)
{
    collect(page);
    if (page->used == 0) {
        munmap(page, PAGE);
        return;
    }
    atomic_store(&page->owner, 0);
    pthread_mutex_lock(&mutex);
    page->next = abandoned[page->size_class];
    abandoned[page->size_class] = page;
    pthread_mutex_unlock(&mutex);
}

static void abandon_all(void *unused)
{
    (void)unused;
    has_ended = true;
    for (size_t i = 0; i < CLASSES; i++)
        for (struct page *page; (page = owned[i]) != NULL;) {
            owned[i] = page->next;
            abandon(page);
        }
}

__attribute__((constructor)) static void make_key(void)
{
    pthread_key_create(&exit_key, abandon_all);
}

static struct page *adopt(unsigned size_class)
{
    pthread_mutex_lock(&mutex);
    struct page *page = abandoned[size_class];
    if (page != NULL)
        abandoned[size_class] = page->next;
    pthread_mutex_unlock(&mutex);
    return page;
}

static struct page *new_page(unsigned size_class)
{
    size_t size = (size_t)NARROWEST << size_class;
    struct page *page =
        mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return NULL;
    page->size_class = size_class;
    for (size_t at = HEADER; at + size <= PAGE; at += size)
        free_locally(page, (struct slot *)((char *)page + at));
    page->used = 0;
    return page;
}

static struct page *page_with_room(unsigned size_class)
{
    for (;;) {
        struct page *page = owned[size_class];
        for (; page != NULL; page = page->next) {
            if (page->local == NULL)
                collect(page);
            if (page->local != NULL)
                return page;
        }
        if ((page = adopt(size_class)) == NULL && (page = new_page(size_class)) == NULL)
            return NULL;
        atomic_store(&page->owner, self);
        page->next = owned[size_class];
        owned[size_class] = page;
    }
}

void *owners_malloc(size_t size)
{
    unsigned size_class = 0;
    while (size_class < CLASSES && (size_t)NARROWEST << size_class < size)
        size_class++;
    if (self == 0) {
        self = atomic_fetch_add(&last_owner, 1) + 1;
        pthread_setspecific(exit_key, owned);
    }
    struct page *page = size_class < CLASSES ? page_with_room(size_class) : NULL;
    struct slot *slot = page != NULL ? page->local : NULL;
    if (slot != NULL) {
        page->local = slot->next;
        page->used++;
    }
    if (has_ended)
        abandon_all(NULL);
    return slot;
}

void owners_free(void *block)
{
    struct page *page = (struct page *)((uintptr_t)block / PAGE * PAGE);
    struct slot *slot = block;
    if (block == NULL)
        return;
    if (self != 0 && atomic_load(&page->owner) == self) {
        free_locally(page, slot);
        return;
    }
    atomic_fetch_add(&page->remote_frees, 1);
    struct slot *first = atomic_load(&page->remote);
    do
        slot->next = first;
    while (!atomic_compare_exchange_weak(&page->remote, &first, slot));
}

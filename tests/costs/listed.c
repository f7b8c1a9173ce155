/* First fit on sbrk, with one free list in the order of addresses. */
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

enum { PIECE = 4096 };

typedef struct block {
    size_t size; /* with this header */
    struct block *next;
} block;

static block head;

static size_t room_for(size_t size)
{
    return (size + 2 * sizeof(block) - 1) / sizeof(block) * sizeof(block);
}

static void merge_with_next(block *b)
{
    if ((char *)b + b->size == (char *)b->next) {
        b->size += b->next->size;
        b->next = b->next->next;
    }
}

static void insert(block *b)
{
    block *before = &head;
    while (before->next != NULL && before->next < b)
        before = before->next;
    b->next = before->next;
    before->next = b;
    merge_with_next(b);
    merge_with_next(before);
}

static int grow(size_t size)
{
    size = size < PIECE ? PIECE : size;
    char *start = sbrk((intptr_t)(size + sizeof(block)));
    if (start == (char *)-1)
        return 0;
    size_t padding = -(uintptr_t)start % sizeof(block);
    block *b = (block *)(start + padding);
    b->size = padding == 0 ? size + sizeof(block) : size;
    insert(b);
    return 1;
}

void *target_malloc(size_t size)
{
    if (size > SIZE_MAX / 4)
        return NULL;
    size = room_for(size);
    do {
        for (block *before = &head, *b; (b = before->next) != NULL; before = b) {
            if (b->size < size)
                continue;
            before->next = b->next;
            if (b->size > size) {
                before->next = (block *)((char *)b + size);
                *before->next = (block){b->size - size, b->next};
            }
            b->size = size;
            return b + 1;
        }
    } while (grow(size));
    return NULL;
}

void target_free(void *payload)
{
    if (payload != NULL)
        insert((block *)payload - 1);
}

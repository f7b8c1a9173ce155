#include "small_objects.h"

enum { OBJECTS_PER_CHUNK = 8 };

static void **list_for(small_objects *objects, size_t size)
{
    return &objects->free_lists[(size - 1) / SMALL_STEP];
}

void small_delete(small_objects *objects, void *object, size_t size)
{
    if (!object)
        return;
    *(void **)object = *list_for(objects, size);
    *list_for(objects, size) = object;
}

static void refill(small_objects *objects, size_t size)
{
    size_t stride = (size + SMALL_STEP - 1) / SMALL_STEP * SMALL_STEP;
    char *chunk = objects->get_chunk(OBJECTS_PER_CHUNK * stride);
    for (size_t i = 0; chunk && i < OBJECTS_PER_CHUNK; i++)
        small_delete(objects, chunk + i * stride, size);
}

void *small_new(small_objects *objects, size_t size)
{
    if (size == 0 || size > SMALL_MAX)
        return NULL;
    void **list = list_for(objects, size);
    if (!*list)
        refill(objects, size);
    void **object = *list;
    if (object)
        *list = *object;
    return object;
}

#include "system/system.h"

#include <inttypes.h>
#include <stdio.h>

struct system *current_system;

void system_reset(struct system *system, const struct environment *environment, size_t pool_size)
{
    system->environment = *environment;
    entropy_reset(system);
    clock_reset(system);
    system->processors = PROCESSORS;
    system->new_refused_in = SIZE_MAX;
    system->locks.count = 0;
    scheduler_reset(&system->scheduler);
    picker_reset(system);
    races_reset(&system->races);
    signals_reset(&system->signals);
    mappings_reset(system);
    grants_reset(system);
    statics_reset(&system->statics, annotations_reset(&system->annotations));
    break_reset(system);
    pieces_reset(&system->pieces, pool_size);
    if (profile.memory == 0)
        journal_memory(system, MEMORY_GRANTED, system->statics.heap.start,
                       system->statics.heap.size);
}

static bool is_near(uintptr_t address, struct bytes bytes)
{
    return bytes.start != 0 && address >= bytes.start - PAGE_BYTES &&
           address <= bytes.start + bytes.size + PAGE_BYTES;
}

const char *describe_address(struct system *system, uintptr_t address)
{
    static char text[48];
    struct space *space = &system->space;
    const char *name = "heap";
    uintptr_t origin = system->brk.start;
    if (is_near(address, system->pieces.first_pool)) {
        name = "pool";
        origin = system->pieces.first_pool.start;
    } else if (is_near(address, system->statics.heap)) {
        name = has_memory(MEMORY_SOURCE) ? "static" : "heap";
        origin = system->statics.heap.start;
    } else if (!space_contains(space, address) || area_of(space, address)->name == NULL) {
        snprintf(text, sizeof text, "%#" PRIxPTR, address);
        return address == 0 ? "NULL" : text;
    } else if (area_of(space, address) != system->brk.area) {
        name = area_of(space, address)->name;
        origin = area_of(space, address)->start;
    }
    snprintf(text, sizeof text, "%s%+" PRIdPTR, name, (intptr_t)(address - origin));
    return text;
}

void journal_result(struct system *system, struct entry *entry, uintptr_t address, size_t size)
{
    if (entry == NULL)
        return;
    /* Only the process that ran the call knows where its memory lay. */
    if (!entry->returned || entry->address != address)
        snprintf(entry->where, sizeof entry->where, "%s", describe_address(system, address));
    entry->returned = true;
    entry->address = address;
    entry->size = size;
}

void journal_memory(struct system *system, enum entry_type type, uintptr_t start, size_t size)
{
    journal_result(system, journal_event(system->verdict->journal, type), start, size);
}

/* mremap. */
#include "system/system.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LARGEST_COPIED (64 * MIB)

struct move {
    uintptr_t from, to;
    size_t old_size, size;
    int flags;
};

static void copy_plain(struct system *system, struct move move)
{
    open_mapping(system, move.to, move.size, READ_WRITE);
    lift_annotations(&system->annotations, move.from, move.from + move.old_size);
    /* Page by page, so that pages which were never touched stay so. */
    static const char zeroes[PAGE_BYTES];
    // NOLINTBEGIN(clang-analyzer-core.NonNullParamChecker): page 0 is never mapped
    for (size_t at = 0; at < move.old_size; at += PAGE_BYTES)
        if (memcmp((void *)(move.from + at), zeroes, PAGE_BYTES) != 0)
            memcpy((void *)(move.to + at), (void *)(move.from + at), PAGE_BYTES);
    // NOLINTEND(clang-analyzer-core.NonNullParamChecker)
}

/* Earlier mappings may have left the real one in pieces where the simulated one is whole. */
static bool move_really(struct move move, bool is_whole)
{
    if (syscall(SYS_mremap, move.from, move.old_size, move.size, move.flags, move.to) != -1)
        return true;
    size_t half = round_down(move.old_size / 2, PAGE_BYTES);
    struct move rest = {move.from + half, move.to + half, move.old_size - half, move.size - half,
                        move.flags};
    move.old_size = move.size = half;
    return errno == EFAULT && is_whole && half > 0 && move_really(move, true) &&
           move_really(rest, true);
}

/* The kernel keeps the pages' protection and file. False, with errno, if it refuses. */
static bool move_in_kernel(struct system *system, struct move move)
{
    struct mappings *mappings = &system->mappings;
    struct range_set *const kinds[3] = {&mappings->mapped, &mappings->restricted,
                                        &mappings->backed};
    bool in_place = move.to == move.from, was_held = granted_from(system, move.from) > 0;
    uintptr_t old_end = move.from + move.old_size;
    uintptr_t fresh = in_place ? old_end : move.to, end = move.to + move.size;
    if (in_place)
        syscall(SYS_munmap, fresh, end - fresh);
    move.flags = in_place ? 0 : MREMAP_MAYMOVE | MREMAP_FIXED | (move.flags & MREMAP_DONTUNMAP);
    bool is_whole = !touches(&mappings->backed, move.from, old_end) &&
                    (covers(&mappings->restricted, move.from, old_end) ||
                     !touches(&mappings->restricted, move.from, old_end));
    if (!move_really(move, is_whole)) {
        int error = errno;
        space_replace(&system->space, fresh, end);
        return fail_with(error) == 0;
    }
    space_lend(&system->space, fresh, end);
    range_include(&mappings->moved, fresh, end);
    for (size_t i = 0; i < 3; i++)
        if (touches(kinds[i], move.from, move.from + 1))
            range_include(kinds[i], fresh, end);
    if (was_held)
        count_granted(system, fresh, end);
    if (!in_place && !(move.flags & MREMAP_DONTUNMAP) && move.old_size > 0)
        space_replace(&system->space, move.from, old_end);
    return true;
}

static intptr_t carry_out(struct system *system, struct move move)
{
    struct mappings *mappings = &system->mappings;
    uintptr_t old_end = move.from + move.old_size,
              reach = move.old_size > 0 ? old_end : old_end + 1;
    bool is_plain = !touches(&mappings->restricted, move.from, reach) &&
                    !touches(&mappings->backed, move.from, reach);
    if (touches(&mappings->guarded, move.from, reach) && move.to != move.from)
        cut_short(system->verdict, CUT_REMAP);
    if (touches(&mappings->locked, move.from, move.from + 1))
        range_include(&mappings->locked, move.to, move.to + move.size);
    if (is_plain && move.to == move.from) {
        open_mapping(system, old_end, move.size - move.old_size, READ_WRITE);
    } else if (is_plain && move.old_size <= LARGEST_COPIED) {
        copy_plain(system, move);
        if (move.flags & MREMAP_DONTUNMAP)
            discard_pages(system, move.from, old_end);
    } else if (!move_in_kernel(system, move)) {
        return -1;
    }
    if (move.to != move.from && !(move.flags & MREMAP_DONTUNMAP) && move.old_size > 0)
        unmap(system, move.from, old_end);
    return (intptr_t)move.to;
}

static const char *mistake_in(struct system *system, struct move move)
{
    size_t page = page_size(system, false);
    bool is_fixed = move.flags & MREMAP_FIXED;
    if (move.flags & ~(MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP))
        return "a flag is unknown";
    if ((move.flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) && !(move.flags & MREMAP_MAYMOVE))
        return "these flags need MREMAP_MAYMOVE";
    if ((move.flags & MREMAP_DONTUNMAP) && move.old_size != move.size)
        return "MREMAP_DONTUNMAP needs the same size";
    if (move.from % page != 0 || (is_fixed && move.to % page != 0))
        return "an address is not a multiple of the page size";
    if (is_fixed && move.to < move.from + move.old_size && move.from < move.to + move.size)
        return "the two ranges overlap";
    return NULL;
}

static intptr_t remap(struct system *system, struct move move)
{
    struct mappings *mappings = &system->mappings;
    const char *mistake = mistake_in(system, move);
    if (mistake != NULL)
        return reject(system, "mremap", mistake);
    if (move.size == 0)
        return fail_with(EINVAL);
    if (!touches(&mappings->mapped, move.from, move.from + 1))
        return fail_with(EFAULT);
    if (move.old_size == 0 && !touches(&mappings->backed, move.from, move.from + 1))
        return reject(system, "mremap", "only a shared mapping can be duplicated");
    if (!covers(&mappings->mapped, move.from, move.from + move.old_size))
        return fail_with(EFAULT);
    bool must_move = move.flags & (MREMAP_FIXED | MREMAP_DONTUNMAP);
    if (move.size < move.old_size) {
        unmap(system, move.from + move.size, move.from + move.old_size);
        move.old_size = move.size;
    }
    if (move.size == move.old_size && !must_move)
        return (intptr_t)move.from;

    if (move.flags & MREMAP_FIXED) {
        if (!claim_address(system, move.to, move.size))
            return -1;
    } else if (!must_move &&
               is_vacant(system, move.from + move.old_size, move.size - move.old_size)) {
        move.to = move.from;
    } else if (move.flags & MREMAP_MAYMOVE) {
        move.to = place_mapping(system, 0, move.size, READ_WRITE, 0);
    } else {
        return fail_with(ENOMEM);
    }
    if (!request_memory(system, move.size - move.old_size, move.to != 0))
        return -1;
    if (move.to != move.from && touches(&mappings->mapped, move.to, move.to + move.size))
        unmap(system, move.to, move.to + move.size);
    return carry_out(system, move);
}

void *simulated_mremap(void *address, size_t old_length, size_t length, int flags, void *wanted)
{
    struct system *system = enter_kernel(CALLER);
    size_t page = page_size(system, false);
    struct move move = {(uintptr_t)address, (uintptr_t)wanted, round_up(old_length, page),
                        round_up(length, page), flags};
    return (void *)leave_kernel(CALLER, remap(system, move));
}

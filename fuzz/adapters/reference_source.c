/* The reference heap's source: sbrk, with a record of what the heap asked and what it was told. */
#include "reference.h"

#include <unistd.h>

RULES_BEGIN

#define REFUSAL ((void *)-1)

/* Three grants always make room for a block, and realloc may first try one in place. */
enum { MOST_GRANTS = 3, LAST_MOMENT_JUMP = 64, JUMPS = 12 };

struct supply supply;

static struct debt {
    uintptr_t stray_end; /* a grant that the heap cannot use, and must give back next */
    size_t stray_bytes;
    size_t to_undo; /* it gave back someone else's bytes, and must take them again next */
} owed;

/* Every other time, so that the heap must also recover. */
static bool mischief_is_due(void)
{
    static unsigned chances;
    return chances++ % 2 == 0;
}

/* These addresses are made up, so the heap is caught if it touches them. */
static uintptr_t stray_start(size_t bytes)
{
    if (supply.start == 0)
        return 0;
    if (supply.mischief == GRANTS_BELOW || supply.mischief == GRANTS_BELOW_FOR_GOOD)
        return bytes < supply.start ? supply.start - bytes : 0;
    if (supply.mischief == GRANTS_OUT_OF_REACH &&
        supply.start < UINTPTR_MAX - HP_MAX_HEAP - HP_ALIGN)
        return supply.start + HP_MAX_HEAP + HP_ALIGN - bytes;
    return 0;
}

/* Only so many, or a repeated sequence would seem to lose memory to the gaps. */
static void jump_if_due(size_t bytes)
{
    static unsigned jumps;
    if (supply.mischief == JUMPS_AGAIN_AND_AGAIN && jumps++ < JUMPS)
        sbrk((intptr_t)(1 + (bytes / HP_ALIGN + jumps) % HP_ALIGN));
}

static void *undo(size_t bytes)
{
    expect(bytes == owed.to_undo, "the heap kept bytes of someone else's released");
    owed.to_undo = 0;
    void *start = sbrk((intptr_t)bytes);
    supply.forfeited = start != (void *)supply.end;
    if (supply.forfeited)
        return REFUSAL;
    supply.end += bytes;
    return (char *)start + LAST_MOMENT_JUMP;
}

static void check_request(size_t bytes)
{
    expect(!supply.forfeited, "the heap asked a source that it should have retired");
    bool piece_is_too_much = supply.end - supply.start > HP_MAX_HEAP - HP_PIECE;
    expect(bytes >= HP_PIECE || supply.call.denied == HP_PIECE || piece_is_too_much,
           "the heap asked for less than a piece before a piece was refused");
    expect(supply.call.grants < MOST_GRANTS + (supply.call.wanted == 0),
           "the heap kept asking, so a call takes no constant time");
    if (!supply.call.asked)
        check_growth_is_needed();
    supply.call.asked = true;
}

static void *grant(size_t bytes)
{
    check_request(bytes);
    uintptr_t start = stray_start(bytes);
    if (start != 0 && mischief_is_due()) {
        owed = (struct debt){.stray_end = start + bytes, .stray_bytes = bytes};
        supply.call.denied = bytes;
        return (void *)start;
    }
    jump_if_due(bytes);
    start = (uintptr_t)sbrk((intptr_t)bytes);
    if ((void *)start == REFUSAL) {
        supply.call.denied = bytes;
        return REFUSAL;
    }
    if (supply.start == 0) {
        supply.start = start;
    } else if (start != supply.end) {
        supply.resumed = start;
        supply.call.jumped = true;
    }
    supply.end = start + bytes;
    supply.call.grants++;
    return (void *)start;
}

static void *take_back_stray(size_t bytes)
{
    expect(bytes == owed.stray_bytes, "the heap gave back more or less than the unusable grant");
    owed.stray_bytes = 0;
    supply.forfeited = supply.mischief == GRANTS_BELOW_FOR_GOOD;
    return supply.forfeited ? REFUSAL : (void *)owed.stray_end;
}

static void *take_back(size_t bytes)
{
    supply.call.withheld = supply.mischief >= REFUSES_TO_SHRINK && mischief_is_due();
    if (supply.call.withheld && supply.mischief == REFUSES_TO_SHRINK)
        return REFUSAL;
    char *found = sbrk(-(intptr_t)bytes);
    expect(found == (char *)supply.end, "the heap gave back bytes while the break was not its own");
    supply.end -= bytes;
    owed.to_undo = supply.call.withheld ? bytes : 0;
    return supply.call.withheld ? found + LAST_MOMENT_JUMP : found;
}

static void *answer(intptr_t increment)
{
    if (owed.stray_bytes != 0)
        return take_back_stray(-(size_t)increment);
    if (owed.to_undo != 0)
        return undo((size_t)increment);
    if (increment == 0)
        return sbrk(0);
    return increment > 0 ? grant((size_t)increment) : take_back(-(size_t)increment);
}

/* The harness expects the lock to be held here, also on the inputs whose heap has none. */
void *watched_sbrk(intptr_t increment)
{
    bool stands_in = RULES_APPLY && settings.lock.acquire == NULL;
    if (stands_in)
        heapproof_lock();
    void *found = answer(increment);
    if (stands_in)
        heapproof_unlock();
    return found;
}

RULES_END

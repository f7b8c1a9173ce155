/* Makes the same random calls on the simulated system and on the real kernel, each in a window of
   pages of its own, and compares the results, the errors and every page. */
#include "subject.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#undef fail /* cmocka has its own */
#include <cmocka.h>

enum { PAGES = 12, LONGEST = 4, SEEDS = 500, CALLS = 40, UNREADABLE = -1 };
enum action { MAP, UNMAP, PROTECT, ADVISE, REMAP, SYNC, ACTIONS };

long simulated_syscall(long number, long a, long b, long c, long d, long e, long f);

struct side {
    bool is_real;
    uintptr_t window;
    int file;
};

struct request {
    enum action action;
    size_t at, length, new_length, to;
    int access, flags;
    bool has_file;
};

/* For each page, a number that differs wherever the kernel may have split a mapping; 0 if none. */
static unsigned mapping_of[PAGES];

static long call(struct side side, long number, uintptr_t a, size_t b, size_t c, int d, uintptr_t e)
{
    long result = side.is_real
                      ? syscall(number, a, b, c, (long)d, e, 0L)
                      : simulated_syscall(number, (long)a, (long)b, (long)c, d, (long)e, 0);
    return result == -1 ? -errno : result == 0 ? 0 : result - (long)side.window;
}

static long perform(struct side side, struct request r)
{
    uintptr_t start = side.window + r.at;
    switch (r.action) {
    case MAP:
        return call(side, SYS_mmap, start, r.length, r.access, r.flags,
                    r.has_file ? side.file : -1);
    case UNMAP:
        return call(side, SYS_munmap, start, r.length, 0, 0, 0);
    case PROTECT:
        return call(side, SYS_mprotect, start, r.length, r.access, 0, 0);
    case ADVISE:
        return call(side, SYS_madvise, start, r.length, r.flags, 0, 0);
    case REMAP:
        return call(side, SYS_mremap, start, r.length, r.new_length, r.flags, side.window + r.to);
    default:
        return call(side, SYS_msync, start, r.length, MS_ASYNC, 0, 0);
    }
}

static struct request any_request(struct random *random)
{
    static const int accesses[] = {READ_WRITE, READ_WRITE, PROT_READ, PROT_NONE};
    static const int types[] = {MAP_PRIVATE, MAP_PRIVATE, MAP_PRIVATE, MAP_SHARED, 0};
    static const int advice[] = {MADV_DONTNEED, MADV_DONTNEED, MADV_WILLNEED, MADV_NORMAL, 9999};
    static const int moves[] = {0, 0, MREMAP_MAYMOVE | MREMAP_FIXED, MREMAP_MAYMOVE | MREMAP_FIXED,
                                MREMAP_FIXED};
    struct request r = {
        .action = one_in(random, 4) ? MAP : below(random, ACTIONS),
        .at = below(random, PAGES - LONGEST) * PAGE_BYTES + one_in(random, 20),
        .length = (1 + below(random, LONGEST)) * PAGE_BYTES - below(random, 2) * 100,
        .new_length = (1 + below(random, LONGEST)) * PAGE_BYTES,
        .to = below(random, PAGES - LONGEST) * PAGE_BYTES,
        .access = ONE_OF(random, accesses),
        .has_file = one_in(random, 5),
    };
    r.flags = r.action == ADVISE  ? ONE_OF(random, advice)
              : r.action == REMAP ? ONE_OF(random, moves)
                                  : ONE_OF(random, types) | (r.has_file ? 0 : MAP_ANONYMOUS) |
                                        (one_in(random, 2) ? MAP_FIXED : MAP_FIXED_NOREPLACE);
    return r;
}

/* Unmapping a hole is a finding. The kernel may name either of two mistakes in one call, and what
   mremap does across two mappings depends on its version. */
static bool is_comparable(struct request r)
{
    size_t first = r.at / PAGE_BYTES;
    if (r.action == MAP && (r.flags & MAP_TYPE) == 0)
        return (r.flags & MAP_FIXED) != 0;
    for (size_t page = first; page * PAGE_BYTES < r.at + r.length; page++)
        if ((r.action == UNMAP && mapping_of[page] == 0) ||
            (r.action == REMAP && mapping_of[page] != mapping_of[first]))
            return false;
    return r.action != REMAP || mapping_of[first] != 0;
}

static void set_mapping(size_t at, size_t length, unsigned number, bool only_if_mapped)
{
    for (size_t page = at / PAGE_BYTES; page * PAGE_BYTES < at + length; page++)
        mapping_of[page] = only_if_mapped && mapping_of[page] == 0 ? 0 : number;
}

static void note_result(struct request r, long result, unsigned number)
{
    for (size_t at = 0; r.action == PROTECT && at < r.length; at += PAGE_BYTES)
        set_mapping(r.at + at, 1, number * PAGES + (unsigned)(at / PAGE_BYTES), true);
    if (result >= 0 && (r.action == UNMAP || r.action == REMAP))
        set_mapping(r.at, r.length, 0, false);
    if (result >= 0 && (r.action == MAP || r.action == REMAP))
        set_mapping((size_t)result, r.action == MAP ? r.length : r.new_length, number * PAGES,
                    false);
}

/* Through the kernel, which fails where an access would fault. */
static int transfer(struct side side, size_t page, long direction, uint8_t byte)
{
    struct iovec here = {&byte, 1}, there = {(void *)(side.window + page * PAGE_BYTES + 7), 1};
    if (!side.is_real && first_poisoned((uintptr_t)there.iov_base, 1) != 0)
        return UNREADABLE;
    return syscall(direction, getpid(), &here, 1, &there, 1, 0) == 1 ? byte : UNREADABLE;
}

static struct side new_side(bool is_real, uintptr_t window)
{
    struct side side = {is_real, window, memfd_create("pages", 0)};
    assert_int_equal(ftruncate(side.file, 4 * PAGES * PAGE_BYTES), 0);
    assert_int_equal(call(side, SYS_munmap, window, PAGES * PAGE_BYTES, 0, 0, 0), 0);
    return side;
}

static void compare_sequence(uint64_t seed, uintptr_t real_window, size_t *successes)
{
    struct random random = {mix(seed)};
    fresh_run();
    void *window =
        simulated_mmap64(NULL, PAGES * PAGE_BYTES, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct side real = new_side(true, real_window), simulated = new_side(false, (uintptr_t)window);
    set_mapping(0, PAGES * PAGE_BYTES, 0, false);
    for (unsigned number = 1; number <= CALLS; number++) {
        struct request r = any_request(&random);
        if (!is_comparable(r))
            continue;
        long expected = perform(real, r), got = perform(simulated, r);
        if (got != expected)
            fail_msg("seed %u, call %u, action %d: %ld for %ld", (unsigned)seed, number, r.action,
                     got, expected);
        successes[r.action] += expected >= 0;
        note_result(r, expected, number);
        for (size_t page = 0; page < PAGES; page++) {
            long direction = one_in(&random, 3) ? SYS_process_vm_writev : SYS_process_vm_readv;
            if (transfer(real, page, direction, (uint8_t)number) !=
                transfer(simulated, page, direction, (uint8_t)number))
                fail_msg("seed %u, call %u, action %d: page %zu differs", (unsigned)seed, number,
                         r.action, page);
        }
    }
    close(real.file);
    close(simulated.file);
}

static void the_simulation_agrees_with_the_kernel(void **state)
{
    (void)state;
    size_t successes[ACTIONS] = {0};
    /* Far from where the kernel would put anything else into the window's holes. */
    uintptr_t window = UINT64_C(0x500000000000);
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        compare_sequence(seed, window, successes);
    for (size_t action = 0; action < ACTIONS; action++)
        assert_in_range(successes[action], 30, SEEDS * CALLS);
}

/* Moves a break, and returns how far above `start` it then is, or minus the error. */
static long move_break(bool is_real, char *start, bool is_absolute, intptr_t step)
{
    void *(*relative)(intptr_t) = is_real ? sbrk : simulated_sbrk;
    int (*absolute)(void *) = is_real ? brk : simulated_brk;
    char *old = relative(0);
    if (is_absolute ? absolute(old + step) != 0 : relative(step) != old)
        return -errno;
    return (char *)relative(0) - start;
}

/* Both breaks stay above where they started, since the real one may have memory below that. */
static void the_break_agrees_with_the_kernel(void **state)
{
    (void)state;
    struct random random = {0};
    fresh_run();
    char *simulated = simulated_sbrk(0), *real = (char *)round_up((uintptr_t)sbrk(0), PAGE_BYTES);
    assert_int_equal(brk(real), 0);
    for (long height = 0, calls = 0; calls < SEEDS * CALLS; calls++) {
        bool is_absolute = one_in(&random, 2);
        intptr_t step = one_in(&random, 20) ? (intptr_t)1 << 50
                                            : (intptr_t)below(&random, PAGES * PAGE_BYTES) - height;
        long result = move_break(true, real, is_absolute, step);
        assert_int_equal(move_break(false, simulated, is_absolute, step), result);
        /* Linux promises zeroes only in whole new pages. */
        for (long at = (long)round_up(height, PAGE_BYTES); at < result; at += PAGE_BYTES / 2) {
            assert_int_equal(simulated[at], real[at]);
            simulated[at] = real[at] = 1;
        }
        height = result < 0 ? height : result;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_simulation_agrees_with_the_kernel),
                                       cmocka_unit_test(the_break_agrees_with_the_kernel)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

"""The struct profile that is made for each target: what it offers, and what it runs on."""
import re
from dataclasses import dataclass
from typing import Iterable

from ..tables import FUNCTIONS, KINDS, OPERATIONS, SIMULATED_CALLS, STIMULI, simulated_for
from .binding import Binding
from .generate import HEADER, c_string
from .kinds import HandIn
from .libraries import is_glibc
from .objects import Contents
from .options import LARGEST_POOL
from .target import Target

SOURCES = {
    "sbrk": simulated_for("break"),
    "mmap": simulated_for("source") - {"syscall"},
    "syscall": {"syscall"},
    "mem_sbrk": {"mem_sbrk", "mem_sbrk_int", "mm_sbrk"},
    "heapproof_grow": {"heapproof_grow"},
    "libc's malloc": {name for name in simulated_for("malloc") if not name.startswith("_Z")},
}
# A form of new, or a function of the standard library that may use one.
USES_NEW = re.compile(r"_Zn[wa]|_ZNK?St(?!\d+(__throw|chrono|exception|bad_|ios_base))")
# What compiled code needs that can neither open a file nor block a signal.
HARMLESS = re.compile(
    r"(__(.*san|llvm|errno|atomic|aarch64|st(art|op)_)|heapproof_|memc|_GLOBAL_).*|")
OF_AN_OPERATING_SYSTEM = {"madvise", "mprotect"}.union(*map(simulated_for, ("source", "page")))
DEFAULT_POOLS = {32: (16, 256 << 20), 64: (16, 9 << 30)}
LARGEST_POOL_32 = 448 << 20


@dataclass(frozen=True)
class Build:
    """What differs between the builds of one target."""

    threads: int
    is_simulated: bool  # a library is timed on the real system
    has_hidden_atomics: bool
    constants: list[int]
    reads_time_stamps: bool
    is_measured: bool


def promised_alignment(target: Target, binding: Binding, contents: Contents) -> int:
    """0 is C23's rule."""
    stated = target.options.align or contents.declared_alignment or target.known_alignment
    if stated:
        return stated
    if target.options.foreign and target.bits == 32 and binding.prefix == "":
        return 8  # no type needs more there
    return 0 if binding.prefix == "" else target.bits // 8


def takes_pool(binding: Binding, contents: Contents) -> bool:
    return bool(
        {"init", "add_region"} & binding.members.keys() or "heapproof_pool" in contents.needed
    )


def pool_range(target: Target, binding: Binding) -> tuple[int, int]:
    least, most = target.options.pool or DEFAULT_POOLS[target.bits]
    takers = [binding.members[m] for m in ("init", "add_region") if m in binding.members]
    limits = [bound.parameters[1].largest for bound in takers]
    most = min([most, *limits] + ([LARGEST_POOL_32] if target.bits == 32 else []))
    return min(least, most), most


def promised_pool(target: Target, most: int) -> int:
    """The largest that the user has said init accepts. An adapter that we wrote only guesses."""
    has_end = target.options.pool is not None and target.options.pool[1] < LARGEST_POOL
    return most if has_end and not target.adapter else 0


def largest_count(binding: Binding, bits: int) -> int:
    """An int in a struct mallinfo may be the sum of two counts."""
    counts = [bound.result.largest for member, bound in binding.members.items()
              if FUNCTIONS[member] == ("size_t", "void") and bound.result.is_number]
    return min([*counts, 1 << 30 if binding.mallinfo_member == "unsigned" else (1 << bits) - 1])


def sources_used(contents: Contents) -> list[str]:
    sources = [name for name, symbols in SOURCES.items() if symbols & contents.needed]
    return sources + (["C++'s new"] if any(map(USES_NEW.match, contents.needed)) else [])


def uses_glibcs_malloc(target: Target, contents: Contents) -> bool:
    """A library's copy of libc brings its real malloc along."""
    calls_it = bool(SOURCES["libc's malloc"] & contents.needed)
    return target.library is not None and (is_glibc(target.library) or calls_it)


def memory_of(target: Target, binding: Binding, contents: Contents, build: Build) -> list[str]:
    """The words of enum memory."""
    by_glibc = uses_glibcs_malloc(target, contents)
    kinds = {
        "pool": takes_pool(binding, contents),
        "source": build.is_simulated and (by_glibc or sources_used(contents)),
        "break": build.is_simulated and not isinstance(target, HandIn)
        and (by_glibc or contents.needed & SOURCES["sbrk"]),
        "real": not build.is_simulated and not takes_pool(binding, contents),
    }
    return [kind for kind, is_used in kinds.items() if is_used]


def abilities_of(target: Target, binding: Binding, contents: Contents, build: Build) -> list[str]:
    """What operations.def may ask for, besides members and memory."""
    # glibc cleans up after a thread in private, so a simulated thread would leave its cache behind.
    threads_end = build.threads > 1 and not uses_glibcs_malloc(target, contents)
    abilities = {
        "clock": contents.needed & simulated_for("clock"),
        "threads": build.threads > 1,
        "thread_lives": threads_end,
        "late_calls": threads_end and "thread_exit" not in binding.members,
        "misuse": target.options.misuse and "free" in binding.members,
        "own_threads": contents.needed & simulated_for("thread"),
    }
    return [name for name, has_it in abilities.items() if has_it]


def calls_outside(contents: Contents) -> bool:
    opens = {name for name in contents.needed if "open" in name or name == "syscall"}
    others = contents.needed - SIMULATED_CALLS.keys() | opens
    return any(not HARMLESS.fullmatch(name) for name in others)


def mask(chosen: frozenset[str], words: Iterable[str]) -> str:
    return hex(sum(1 << bit for bit, word in enumerate(words) if word in chosen))


def profile_source(target: Target, binding: Binding, contents: Contents, build: Build) -> str:
    options, constants = target.options, build.constants
    least, most = pool_range(target, binding)
    memory = memory_of(target, binding, contents, build)
    offered = {*memory, *binding.members, *abilities_of(target, binding, contents, build)}
    operations = [op for op in OPERATIONS.values()
                  if op.needs in offered and op.word not in options.without
                  and not (build.threads > 1 and "ALONE" in op.traits)]
    size_min, size_max = options.sizes or (0, 0)
    # A prebuilt library runs on Linux, whose new memory is zero.
    only_in_firmware = {"dirt"} if target.library and "pool" not in memory else set()
    alignment = promised_alignment(target, binding, contents)
    open_arrays = contents.open_arrays if "__ubsan_handle_out_of_bounds" in contents.needed else ()
    fields = {
        "operations": hex(sum(1 << op.number for op in operations)),
        "memory": " | ".join(f"MEMORY_{kind.upper()}" for kind in memory) or 0,
        "is_simulated_library": int(bool(target.library) and build.is_simulated),
        "machine.threads": build.threads,
        "machine.ignores_races": int(build.has_hidden_atomics or "race" in options.allow),
        # Code that was not compiled here may spin, unseen, on a lock that a paused thread holds.
        "machine.may_pause": int(not (build.has_hidden_atomics and any(
            source.suffix in (".a", ".o") for source in target.sources))),
        "machine.asks_page_size": int(bool(contents.needed & simulated_for("page"))),
        # A heap that promises less than a pointer's alignment keeps its links at such addresses.
        "machine.allows_misaligned_access": int(0 < alignment < target.bits // 8),
        "without": mask(options.without | only_in_firmware, STIMULI),
        "allowed_kinds": mask(options.allow, KINDS),
        "may_lose_memory": int("lost-memory" in options.allow),
        "alignment": alignment,
        "largest_argument": hex(min(binding.largest_argument, (1 << target.bits) - 1)),
        "pool_min": least,
        "pool_max": most,
        "pool_promised": promised_pool(target, most),
        "pool_alignment": options.pool_align,
        "strict": int(options.strict),
        "calls_outside": int(calls_outside(contents)),
        "has_fresh_pages": int(bool(contents.needed & OF_AN_OPERATING_SYSTEM)),
        "reads_time_stamps": int(build.reads_time_stamps),
        "open_arrays": "(const struct open_array[]){" + "".join(
            f"{{{c_string(name)}, {count}}}, " for name, count in sorted(open_arrays)) + "{0}}",
        "uses_lock_hooks": int("heapproof_lock" in contents.needed),
        # C does not demand it, so sources promise it only by using errno.
        "sets_errno": int("__errno_location" in contents.needed),
        "aligned_alloc_takes_any_size": int(
            "target_aligned_alloc" not in (function.name for function in binding.functions)),
        "size_min": size_min,
        "size_max": size_max,
        "frees_in_stack_order": int(options.stack_order),
        "stops_when_full": int(options.stops_when_full),
        "counts_by_mallinfo": int(binding.mallinfo_member is not None),
        "largest_count": hex(largest_count(binding, target.bits)),
        "frees_null": 1,
        "is_measured": int(build.is_measured),
        "max_steps": options.max_steps if build.is_measured else 0,
        "constants": "constants",
        "constant_count": len(constants),
    } | {name: int(value) for name, value in target.profile_members(binding.prefix).items()}
    numbers = ", ".join(map(hex, constants or [0]))
    return (
        f"{HEADER}\nstatic const uint64_t constants[] = {{{numbers}}};\n"
        "\nconst struct profile profile = {\n"
        + "".join(f"    .{name} = {value},\n" for name, value in fields.items())
        + "};\n"
    )

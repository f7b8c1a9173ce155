"""The two C files that are made for each target: its struct target and its struct profile."""
import os
import re
from typing import Iterable

from ..paths import SIMULATED
from ..tables import FUNCTIONS, KINDS, OPERATIONS, STIMULI
from .binding import Binding, Bound
from .objects import Contents
from .target import Target

BREAK_CALLS = {"sbrk", "__sbrk", "_sbrk", "brk"}
SOURCES = {
    "sbrk": BREAK_CALLS,
    "mmap": {"mmap", "mmap64"},
    "mem_sbrk": {"mem_sbrk", "mem_sbrk_int", "mm_sbrk"},
    "heapproof_grow": {"heapproof_grow"},
    "libc's malloc": {"malloc", "calloc", "realloc", "memalign", "aligned_alloc", "posix_memalign"},
}
# What compiled code needs that can neither open a file nor block a signal.
HARMLESS = re.compile(r"(__(.*san|llvm|errno|atomic|st(art|op)_)|heapproof_|memc|_GLOBAL_).*|")
DEFAULT_POOLS = {32: (16, 256 << 20), 64: (16, 9 << 30)}
LARGEST_POOL_32 = 448 << 20
HEADER = '/* Written by heapproof for this target. */\n#include "target/target.h"\n'


def c_string(text: str) -> str:
    """Octal escapes keep quotes, backslashes and trigraphs text."""
    plain = b"/._-+ "
    return (
        '"'
        + "".join(
            chr(byte) if bytes([byte]).isalnum() or byte in plain else f"\\{byte:03o}"
            for byte in os.fsencode(text)
        )
        + '"'
    )


def wrapper(member: str, bound: Bound, is_library: bool) -> str:
    result, parameters = FUNCTIONS[member]
    types = ", ".join(parameter.c_type for parameter in bound.parameters) or "void"
    if is_library:
        declaration = f"static {bound.result.c_type} (*own_{member})({types});"
    else:
        label = c_string(f"subject_{bound.function.symbol}")
        declaration = f"{bound.result.c_type} own_{member}({types}) __asm__({label});"
    call = f"own_{member}({', '.join(bound.arguments)})"
    if result == "void":
        body = f"{call};"
    elif bound.result.c_type == "void":
        body = f"{call}; return {int(result == 'bool')};"
    else:
        body = f"return {bound.success.format(call) if result == 'bool' else call};"
    return f"\n{declaration}\nstatic {result} call_{member}({parameters}) {{ {body} }}\n"


def binding_source(target: Target, binding: Binding) -> str:
    text = HEADER
    members = [f".{member} = call_{member}" for member in binding.members]
    for member, bound in binding.members.items():
        text += wrapper(member, bound, target.library is not None)
    if target.library:
        text += "\nstatic void load(void)\n{\n"
        text += f"    const char *path = {c_string(str(target.library))};\n"
        for member, bound in binding.members.items():
            text += f"    own_{member} = library_symbol(path, {c_string(bound.function.symbol)});\n"
        text += "}\n"
        members.append(".load = load")
    return text + "\nconst struct target target = {\n    " + ",\n    ".join(members) + ",\n};\n"


def promised_alignment(target: Target, binding: Binding, contents: Contents) -> int:
    """0 is C23's rule."""
    stated = target.options.align or contents.declared_alignment
    if stated or target.lab:
        return stated or (target.lab.alignment if target.lab else 0)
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


def sources_used(contents: Contents) -> list[str]:
    return [name for name, symbols in SOURCES.items() if symbols & contents.needed]


def memory_of(target: Target, binding: Binding, contents: Contents) -> list[str]:
    """The words of enum memory."""
    is_simulated = not target.library
    kinds = {
        "pool": takes_pool(binding, contents),
        "source": is_simulated and sources_used(contents),
        "break": is_simulated and not target.lab and contents.needed & BREAK_CALLS,
        "real": target.library and not takes_pool(binding, contents),
    }
    return [kind for kind, is_used in kinds.items() if is_used]


def calls_outside(contents: Contents) -> bool:
    simulated = set(SIMULATED.read_text().split())
    return any(not HARMLESS.fullmatch(name) for name in contents.needed - simulated)


def mask(chosen: frozenset[str], words: Iterable[str]) -> str:
    return hex(sum(1 << bit for bit, word in enumerate(words) if word in chosen))


def profile_source(
    target: Target, binding: Binding, contents: Contents, constants: list[int], threads: int
) -> str:
    options, lab = target.options, target.lab
    least, most = pool_range(target, binding)
    memory = memory_of(target, binding, contents)
    offered = {*memory, *binding.members}
    alignment = promised_alignment(target, binding, contents)
    fields = {
        "operations": hex(sum(1 << op.number for op in OPERATIONS.values() if op.needs in offered)),
        "memory": " | ".join(f"MEMORY_{kind.upper()}" for kind in memory) or 0,
        "reset": "RESET_BY_FORK" if target.library or threads > 1 else "RESET_IN_PLACE",
        "machine.threads": threads,
        # A heap that promises less than a pointer's alignment keeps its own links at such
        # addresses, and a lab's driver accepts that too.
        "machine.allows_misaligned_access": int(bool(lab) or 0 < alignment < target.bits // 8),
        "without": mask(options.without, STIMULI),
        "allowed_kinds": mask(options.allow, KINDS),
        "alignment": alignment,
        "largest_argument": hex(min(binding.largest_argument, (1 << target.bits) - 1)),
        "pool_min": least,
        "pool_max": most,
        "pool_alignment": options.pool_align,
        "lab_heap_limit": lab.heap_limit if lab else 0,
        "strict": int(options.strict),
        "calls_outside": int(calls_outside(contents)),
        "uses_lock_hooks": int("heapproof_lock" in contents.needed),
        "sets_errno": int(
            not lab and (binding.prefix == "" or "__errno_location" in contents.needed)
        ),
        "frees_null": int(lab.frees_null if lab else True),
        "constants": "constants",
        "constant_count": len(constants),
    }
    numbers = ", ".join(map(hex, constants or [0]))
    return (
        f"{HEADER}\nstatic const uint64_t constants[] = {{{numbers}}};\n"
        "\nconst struct profile profile = {\n"
        + "".join(f"    .{name} = {value},\n" for name, value in fields.items())
        + "};\n"
    )

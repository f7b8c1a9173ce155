"""The two C files that are made for each target: its struct target and its struct profile."""
import os
import re

from ..paths import SIMULATED
from .binding import Binding, Bound
from .objects import Contents
from .options import KINDS, STIMULI
from .resolve import Target

# The result and the parameters of each member of struct target.
MEMBERS = {
    "start": ("bool", "void"),
    "init": ("bool", "void *memory, size_t size"),
    "add_region": ("bool", "void *memory, size_t size"),
    "malloc": ("void *", "size_t size"),
    "calloc": ("void *", "size_t count, size_t size"),
    "realloc": ("void *", "void *block, size_t old_size, size_t size"),
    "memalign": ("void *", "size_t alignment, size_t size"),
    "posix_memalign": ("int", "void **output, size_t alignment, size_t size"),
    "aligned_alloc": ("void *", "size_t alignment, size_t size"),
    "usable_size": ("size_t", "void *block"),
    "free": ("void", "void *block, size_t size"),
    "free_aligned": ("void", "void *block, size_t alignment, size_t size"),
    "trim": ("void", "void"),
    "check": ("bool", "void"),
}
OPERATIONS = {
    "malloc": ("MALLOC", "EXHAUST", "LARGEST"),
    "calloc": ("CALLOC",),
    "realloc": ("REALLOC",),
    "memalign": ("MEMALIGN",),
    "posix_memalign": ("POSIX_MEMALIGN",),
    "aligned_alloc": ("ALIGNED_ALLOC",),
    "free": ("FREE", "FREE_ALL"),
    "trim": ("TRIM",),
    "add_region": ("REGION",),
}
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
    result, parameters = MEMBERS[member]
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


def operations(target: Target, binding: Binding, contents: Contents) -> list[str]:
    names = [name for member in binding.members for name in OPERATIONS.get(member, ())]
    if not target.library and sources_used(contents):
        names.append("REFUSE")
    if not target.library and not target.lab and contents.needed & BREAK_CALLS:
        names.append("JUMP")
    return names


def calls_outside(contents: Contents) -> bool:
    simulated = set(SIMULATED.read_text().split())
    return any(not HARMLESS.fullmatch(name) for name in contents.needed - simulated)


def mask(chosen: frozenset[str], words: tuple[str, ...]) -> str:
    return hex(sum(1 << words.index(word) for word in chosen))


def profile_source(
    target: Target, binding: Binding, contents: Contents, constants: list[int], threads: int
) -> str:
    options, lab = target.options, target.lab
    least, most = pool_range(target, binding)
    fields = {
        "operations": " | ".join(f"1 << OP_{n}" for n in operations(target, binding, contents)),
        "without": mask(options.without, STIMULI),
        "allowed_kinds": mask(options.allow, KINDS),
        "threads": threads,
        "alignment": promised_alignment(target, binding, contents),
        "largest_argument": hex(min(binding.largest_argument, (1 << target.bits) - 1)),
        "pool_min": least,
        "pool_max": most,
        "pool_alignment": options.pool_align,
        "heap_limit": lab.heap_limit if lab else 0,
        "heap_is_larger": int(lab.heap_is_larger if lab else False),
        "strict": int(options.strict),
        "is_library": int(target.library is not None),
        "calls_outside": int(calls_outside(contents)),
        "takes_pool": int(takes_pool(binding, contents)),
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

"""The first lines of output: what was bound, from which file, and what was assumed."""
import re
from dataclasses import dataclass, field, replace
from itertools import groupby

from ..tables import OPERATIONS, SIMULATED_CALLS
from ..tools import reply, require
from .binding import Binding
from .compilers import takes
from .kinds import HandIn
from .objects import Contents
from .profile import pool_range, promised_alignment, sources_used, takes_pool, uses_glibcs_malloc
from .signatures import Function
from .target import Target


# What a library's allocation functions are called, among its many others.
ALLOCATING = r"(?!fallocate)[a-z]*(alloc|memalign)\w*|c?free(_\w*(size|align)\w*|p)?"
# A constructor or destructor of C++ has several symbols, of which a program calls only some.
STRUCTOR = re.compile(r"_ZN.*[CD][0-3]E.*")


@dataclass(frozen=True)
class Interface:
    description: list[tuple[str, str]]
    public: list[Function]
    bound: set[str]  # symbols
    operations: dict[str, str]  # for a bound symbol, the word of the operation that calls it
    imports: set[str] = field(default_factory=set)  # with the instructions that reach outside


def exact_size(size: int) -> str:
    units = {"GiB": 1 << 30, "MiB": 1 << 20, "KiB": 1 << 10, "bytes": 1}
    return next(f"{size // unit} {name}" for name, unit in units.items() if size % unit == 0)


def memory_sources(target: Target, binding: Binding, contents: Contents) -> list[str]:
    sources = []
    if takes_pool(binding, contents):
        least, most = pool_range(target, binding)
        step = target.options.pool_align
        address = "any address" if step == 1 else f"a multiple of {step}"
        sources.append(f"pools of {exact_size(least)} to {exact_size(most)} at {address}")
    used = ["sbrk", "mmap"] if uses_glibcs_malloc(target, contents) else sources_used(contents)
    sources += [f"{name} (simulated)" for name in used]
    if any(row.simulated == "heap_start" and row.name in contents.needed
           for row in SIMULATED_CALLS.values()):
        sources.append("the linker's heap (simulated)")
    if isinstance(target, HandIn):
        sources.append(f"at most {exact_size(target.lab.heap_limit)}")
    return sources or ["its own static arrays"]


def alignment_text(target: Target, binding: Binding, contents: Contents) -> str:
    alignment = promised_alignment(target, binding, contents)
    if alignment == 0:
        return "that of any type that fits the size, as C23 asks (assumed; --align N changes it)"
    stated = target.options.align or contents.declared_alignment or target.known_alignment
    return f"{alignment}" + ("" if stated else " (assumed; --align N changes it)")


def describe(target: Target, binding: Binding, contents: Contents) -> list[tuple[str, str]]:
    lines = target.description
    lines += [("processor", target.options.foreign.text)] if target.options.foreign else []
    unknown = [flag for flag in target.users_flags
               if flag.startswith(("-f", "-m")) and not takes(require("clang"), flag)]
    for flags, why in ((unknown, "clang does not take"),
                       (target.options.unshared_flags, "the harness cannot share")):
        lines += [("left out", f"{' '.join(dict.fromkeys(flags))}, which {why}")] if flags else []
    functions = sorted(binding.functions, key=lambda function: function.file)
    for file, group in groupby(functions, key=lambda function: function.file):
        lines.append(("bound", f"{', '.join(function.name for function in group)} from {file}"))
    lines += [
        ("assumed", f"{bound.function.name} takes the size before the alignment")
        for bound in binding.members.values()
        if bound.arguments == ["size", "alignment"] and not bound.function.name.startswith("mi_")
    ]
    lines += [
        ("choice", f"modulo {len(ways)} picks from {', '.join(way.function.name for way in ways)}")
        for ways in map(binding.ways, binding.alternatives)
    ]
    lines += [("left out", text) for text in binding.left_out]
    lines.append(("alignment", alignment_text(target, binding, contents)))
    lines.append(("memory", ", ".join(memory_sources(target, binding, contents))))
    return lines


def demangled(functions: list[Function]) -> list[Function]:
    mangled = [each.name for each in functions if each.name.startswith("_Z")]
    plain = reply(require("c++filt"), "-p", *mangled).splitlines() if mangled else []
    names = dict(zip(mangled, plain))
    return [replace(each, name=names.get(each.name, each.name)) for each in functions]


def interface_of(target: Target, binding: Binding, contents: Contents) -> Interface:
    bound = {function.symbol for function in binding.functions}
    operations = {binding.members[op.needs].function.symbol: op.word for op in OPERATIONS.values()
                  if op.needs in binding.members and not {"PROBE", "BRACKETS"} & op.traits}
    own = re.compile(f"{re.escape(binding.prefix)}({ALLOCATING})")
    public = {function.symbol: function for function in contents.functions.values()
              if function.symbol in bound or not target.library or own.fullmatch(function.name)}
    # C++'s inline functions and templates are weak, and those of its library are among them.
    named = bound | contents.strong
    kept = [each for symbol, each in public.items()
            if (symbol in named or symbol[0] != "_") and not STRUCTOR.fullmatch(symbol)]
    return Interface(describe(target, binding, contents), demangled(kept), bound, operations)

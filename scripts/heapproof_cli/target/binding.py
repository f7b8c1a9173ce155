"""Which of a target's functions plays which part, and the C that calls it in that part."""
import re
from dataclasses import dataclass, field

from ..errors import CannotRun
from ..tables import FUNCTIONS
from .lab import Lab
from .objects import Contents
from .signatures import Function, Value
from .target import Target

POINTER, NUMBER = Value("void *"), Value("uintptr_t")
VOID, BOOL, INT = Value("void"), Value("bool"), Value("int32_t")
ADAPTER_HINT = "write an adapter, as docs/test-your-allocator.md shows"


class Unbound(CannotRun):
    """The sources have no adapter, and no malloc and free that can be called without one."""


@dataclass(frozen=True)
class Shape:
    """One way in which a function may fill a member of struct target."""

    member: str
    name: str  # after the prefix
    result: Value
    arguments: tuple[str, ...]
    adapter_only: bool = False


def own_shape(member: str) -> Shape:
    """target_MEMBER, with the member's own signature."""
    result, parameters = FUNCTIONS[member]
    value = {"void *": POINTER, "size_t": NUMBER, "int": INT}.get(result, Value(result))
    return Shape(member, member, value, tuple(re.findall(r"[ *](\w+)(?:,|$)", parameters)), True)


POINTER_ARGUMENTS = {name for _, parameters in FUNCTIONS.values()
                     for name in re.findall(r"\*(\w+)", parameters)}
OTHER_SHAPES = (
    Shape("malloc", "malloc", POINTER, ("size",)),
    Shape("free", "free", VOID, ("block",)),
    Shape("free", "free", VOID, ("block", "size")),
    Shape("free", "free_sized", VOID, ("block", "size"), adapter_only=True),
    Shape("free_sized", "free_sized", VOID, ("block", "size")),
    Shape("free_aligned_sized", "free_aligned_sized", VOID, ("block", "alignment", "size")),
    Shape("calloc", "calloc", POINTER, ("count", "size")),
    Shape("realloc", "realloc_sized", POINTER, ("block", "old_size", "size"), adapter_only=True),
    Shape("realloc", "realloc", POINTER, ("block", "size")),
    Shape("reallocarray", "reallocarray", POINTER, ("block", "count", "size")),
    Shape("memalign", "memalign", POINTER, ("alignment", "size")),
    Shape("posix_memalign", "posix_memalign", INT, ("output", "alignment", "size")),
    Shape("aligned_alloc", "aligned_alloc", POINTER, ("alignment", "size")),
    Shape("usable_size", "malloc_usable_size", NUMBER, ("block",)),
    Shape("usable_size", "usable_size", NUMBER, ("block",)),
    Shape("trim", "malloc_trim", INT, ("0",)),
    Shape("start", "init", BOOL, (), adapter_only=True),
)
# Functions that are known by their whole names, whatever the prefix is.
KNOWN_SHAPES = (
    Shape("malloc", "mi_zalloc", POINTER, ("size",)),
    Shape("memalign", "mi_malloc_aligned", POINTER, ("size", "alignment")),
    Shape("memalign", "mi_zalloc_aligned", POINTER, ("size", "alignment")),
    Shape("memalign", "mi_calloc_aligned", POINTER, ("1", "size", "alignment")),
    Shape("memalign_at", "mi_malloc_aligned_at", POINTER, ("size", "alignment", "offset")),
    Shape("memalign_at", "mi_zalloc_aligned_at", POINTER, ("size", "alignment", "offset")),
    Shape("realloc_aligned", "mi_realloc_aligned", POINTER, ("block", "size", "alignment")),
    Shape("resize", "mi_expand", POINTER, ("block", "size")),
    Shape("free_sized", "mi_free_size", VOID, ("block", "size")),
    Shape("free_aligned_sized", "mi_free_size_aligned", VOID, ("block", "size", "alignment")),
)
STANDARD = {shape.member for shape in OTHER_SHAPES if shape.name == shape.member}
SHAPES = (*(own_shape(member) for member in FUNCTIONS if member not in STANDARD), *OTHER_SHAPES)


@dataclass(frozen=True)
class Bound:
    function: Function
    result: Value
    parameters: tuple[Value, ...]
    arguments: tuple[str, ...]
    success: str = "{} != 0"  # for a member that returns bool


@dataclass
class Binding:
    prefix: str
    members: dict[str, Bound] = field(default_factory=dict)
    # Further functions for a member's job. The input's choice says which one is called.
    alternatives: dict[str, list[Bound]] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)

    def ways(self, member: str) -> list[Bound]:
        return [self.members[member], *self.alternatives.get(member, [])]

    @property
    def functions(self) -> list[Function]:
        return [bound.function for member in self.members for bound in self.ways(member)]

    def add(self, member: str, bound: Bound) -> None:
        is_new = bound.function not in self.functions
        if is_new and self.members.setdefault(member, bound) is not bound:
            self.alternatives.setdefault(member, []).append(bound)

    @property
    def largest_argument(self) -> int:
        """A size that a parameter cannot hold would be cut by the call, not by the target."""
        return min(
            parameter.largest
            for member, bound in self.members.items()
            for parameter, argument in zip(bound.parameters, bound.arguments)
            if argument == "size" and member not in ("init", "add_region")
        )


def is_of_adapter(name: str) -> bool:
    return name.startswith("target_")


def may_be_bound(name: str) -> bool:
    return name.endswith(("checkheap", *(shape.name for shape in SHAPES + KNOWN_SHAPES)))


def in_declared_order(arguments: tuple[str, ...], parameters: tuple[Value, ...]) -> tuple[str, ...]:
    """Some allocators take (size, alignment)."""
    if arguments == ("alignment", "size"):
        first, second = (bool(re.search("align|bound", p.name, re.I)) for p in parameters)
        if second and not first:
            return ("size", "alignment")
    return arguments


def fit(function: Function, shape: Shape) -> Bound | None:
    wanted = tuple(POINTER if a in POINTER_ARGUMENTS else NUMBER for a in shape.arguments)
    if function.parameters is None or function.result is None:
        return Bound(function, shape.result, wanted, shape.arguments)
    declared = (function.result, *function.parameters)
    if [p.is_pointer for p in function.parameters] != [p.is_pointer for p in wanted]:
        return None
    if any(value.c_type == "struct" for value in declared):
        return None
    if shape.result in (POINTER, NUMBER) and function.result.is_pointer != shape.result.is_pointer:
        return None
    arguments = in_declared_order(shape.arguments, function.parameters)
    return Bound(function, function.result, function.parameters, arguments)


def signature(function: Function) -> str:
    return f"{function.name}({', '.join(p.name or p.c_type for p in function.parameters or ())})"


def choose_prefix(target: Target, contents: Contents, failure: type[CannotRun]) -> str:
    given = target.options.prefix
    for prefix in [given, "target_"] if given is not None else ["target_", "mm_", ""]:
        if f"{prefix}malloc" in contents.functions:
            return given if given is not None else prefix
    if target.rust:
        raise failure(f"{target.name} has no #[global_allocator]: name a file beside it that "
                      "declares one, or that defines target_malloc as docs/attaching.md shows")
    wanted = f"{given or ''}malloc"
    others = sorted(name for name in contents.functions if name.endswith("malloc"))
    if others:
        prefix = min(others, key=len).removesuffix("malloc")
        option = f"use --prefix {prefix}" if prefix else "leave out --prefix"
        raise failure(f"{target.name} defines no {wanted}, but {', '.join(others[:4])}: {option}")
    raise failure(
        f"{target.name} defines no {wanted} that is not static. If its function has another "
        f"name, {ADAPTER_HINT}: void *target_malloc(size_t size) {{ ... }}"
    )


def bind_lab(binding: Binding, contents: Contents, lab: Lab) -> None:
    start = contents.functions.get("mm_init")
    bound = start and fit(start, Shape("start", "init", BOOL, ()))
    if not bound:
        raise CannotRun("a malloc-lab hand-in must define mm_init(void)")
    success = "{} != 0" if bound.result.c_type == "bool" else "{} >= 0"
    binding.members.setdefault("start", Bound(bound.function, bound.result, (), (), success))
    checker = contents.functions.get("mm_checkheap")
    lacking = [f"mm_{member}" for member in ("free", "realloc") if member not in binding.members]
    lacking += ["mm_checkheap"] if lab.needs_checker and not checker else []
    if lacking:
        raise CannotRun(f"this hand-in does not define {' or '.join(lacking)} as mm.h declares, "
                        f"so the driver of the {lab.generation} malloc lab would not link")
    bound = checker and fit(checker, Shape("check", "checkheap", BOOL, ("0",)))
    if bound and lab.generation > 2002:
        result = bound.result if bound.result.c_type == "bool" else VOID
        binding.members.setdefault("check", Bound(bound.function, result, bound.parameters, ("0",)))


def bind(target: Target, contents: Contents) -> Binding:
    has_adapter = any(f"target_{shape.name}" in contents.functions for shape in SHAPES)
    failure = CannotRun if has_adapter or target.lab or target.library else Unbound
    binding = Binding(choose_prefix(target, contents, failure))
    misfits = {}
    for prefix in (binding.prefix, "target_"):
        for shape in SHAPES:
            function = contents.functions.get(prefix + shape.name)
            if function is None or (shape.adapter_only and prefix != "target_"):
                continue
            bound = fit(function, shape)
            if bound is None:
                misfits[shape.member] = function
            elif shape.member not in binding.members or prefix != "target_":
                binding.add(shape.member, bound)
    for shape in KNOWN_SHAPES if binding.prefix in ("", "mi_") else ():
        if (function := contents.functions.get(shape.name)) and (bound := fit(function, shape)):
            binding.add(shape.member, bound)
    used = binding.functions
    for member, function in misfits.items():
        if function in used or (
            member in binding.members and not function.name.startswith("target_")
        ):
            continue
        if member in ("malloc", "free") or function.name.startswith("target_"):
            raise failure(
                f"{signature(function)} in {function.file} does not have the "
                f"signature that heapproof can call: {ADAPTER_HINT}"
            )
        binding.left_out.append(
            f"{signature(function)} is not tested: define target_{member} for it"
        )
    if target.lab:
        bind_lab(binding, contents, target.lab)
    init = contents.functions.get(f"{binding.prefix}init")
    if init and not {"init", "start"} & binding.members.keys():
        binding.left_out.append(f"{signature(init)} is not called: define target_init for it")
    return binding

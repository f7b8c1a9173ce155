"""Which of a target's functions fills which member of struct target, going by their names."""
import re
from dataclasses import dataclass, field, replace

from ..errors import CannotRun
from ..tables import FUNCTIONS
from .calls import NUMBER, POINTER, Call, Shape, fit
from .kinds import HandIn
from .lab import Lab
from .objects import Contents
from .signatures import Function, Value
from .target import Target

RESULTS = {"void *": POINTER, "size_t": NUMBER, "int": Value("int32_t")}
ADAPTER_HINT = "write an adapter, as docs/test-your-allocator.md shows"


class Unbound(CannotRun):
    """The sources have no adapter, and no malloc and free that can be called without one."""


def shape_of(member: str, operands: str | None = None) -> Shape:
    """By default, with the member's own parameters."""
    result, parameters = FUNCTIONS[member]
    own = " ".join(re.findall(r"[ *](\w+)(?:,|$)", parameters))
    return Shape(member, own if operands is None else operands, RESULTS.get(result, Value(result)))


def named_alike(*members: str) -> list[tuple[str, Shape]]:
    return [(member, shape_of(member)) for member in members]


# The names that may follow any prefix. Of two for one member, the first counts.
STANDARD = [
    *named_alike("malloc"), ("free", shape_of("free", "block size?")),
    *named_alike("free_sized", "free_aligned_sized", "calloc"),
    ("realloc", shape_of("realloc", "block old_size? size")),
    *named_alike("reallocarray", "memalign", "posix_memalign", "aligned_alloc"),
    ("malloc_usable_size", shape_of("usable_size")), *named_alike("usable_size"),
    ("malloc_trim", shape_of("trim", "0")),
]
# And those that may follow target_. Its free_sized is the free, unless it has a plain one.
OF_ADAPTERS = [
    *named_alike(*(member for member in FUNCTIONS if member not in dict(STANDARD))),
    *STANDARD[:2], ("free_sized", shape_of("free")), ("realloc_sized", shape_of("realloc")),
    *STANDARD[2:], ("init", shape_of("start")),
]
# A prebuilt mimalloc has no signatures to read.
OF_MIMALLOC = [(f"mi_{name}", shape_of(member, operands)) for member, operands, names in [
    ("malloc", "size", "zalloc"),
    ("memalign", "size alignment", "malloc_aligned zalloc_aligned"),
    ("memalign", "1 size alignment", "calloc_aligned"),
    ("memalign_at", "size alignment offset", "malloc_aligned_at zalloc_aligned_at"),
    ("realloc_aligned", "block size alignment", "realloc_aligned"),
    ("resize", "block size", "expand"),
    ("free_sized", "block size", "free_size"),
    ("free_aligned_sized", "block size alignment", "free_size_aligned"),
] for name in names.split()]
OF_FREERTOS = [("xPortGetFreeHeapSize", shape_of("bytes_free")),
               ("xPortGetMinimumEverFreeHeapSize", shape_of("least_free"))]
# The type of the ten members, where there is no debug information to give their size.
MALLINFO = {"mallinfo2": "size_t", "mallinfo": "unsigned"}


@dataclass
class Binding:
    prefix: str
    members: dict[str, Call] = field(default_factory=dict)
    # Further functions for a member's job. The input's choice says which one is called.
    alternatives: dict[str, list[Call]] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)

    def ways(self, member: str) -> list[Call]:
        return [self.members[member], *self.alternatives.get(member, [])]

    @property
    def functions(self) -> list[Function]:
        return [bound.function for member in self.members for bound in self.ways(member)]

    def has(self, function: Function) -> bool:
        return any(each.symbol == function.symbol for each in self.functions)

    def add(self, member: str, bound: Call) -> None:
        is_new = not self.has(bound.function)
        if is_new and self.members.setdefault(member, bound) is not bound:
            self.alternatives.setdefault(member, []).append(bound)

    @property
    def mallinfo_member(self) -> str | None:
        """The type of its members, if the count of bytes comes from such a struct."""
        count = self.members.get("bytes_in_use")
        return (count.result.c_type.partition("mallinfo_of_")[2] or None) if count else None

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
    bound = start and fit(start, shape_of("start"))
    if not bound:
        raise CannotRun("a malloc-lab hand-in must define mm_init(void)")
    success = "{} != 0" if bound.result.c_type == "bool" else "{} >= 0"
    binding.members.setdefault("start", replace(bound, success=success))
    checker = contents.functions.get("mm_checkheap")
    lacking = [f"mm_{member}" for member in ("free", "realloc") if member not in binding.members]
    lacking += ["mm_checkheap"] if lab.needs_checker and not checker else []
    if lacking:
        raise CannotRun(f"this hand-in does not define {' or '.join(lacking)} as mm.h declares, "
                        f"so the driver of the {lab.generation} malloc lab would not link")
    bound = checker and fit(checker, shape_of("check", "0"))
    if bound and lab.generation > 2002:
        if bound.result.c_type != "bool":
            bound.function = replace(bound.function, result=Value("void"))
        binding.members.setdefault("check", bound)


def bind_mallinfo(binding: Binding, contents: Contents, bits: int) -> None:
    for name, usual in MALLINFO.items():
        function = contents.functions.get(binding.prefix + name)
        if function is None or function.parameters:
            continue
        sizes = {40: "unsigned", 10 * bits // 8: "size_t"}
        if member := sizes.get(function.result.size) if function.result else usual:
            result = Value(f"struct mallinfo_of_{member}")
            binding.members.setdefault("bytes_in_use", Call(replace(function, result=result)))


def bind(target: Target, contents: Contents) -> Binding:
    has_adapter = any(f"target_{name}" in contents.functions for name, _ in OF_ADAPTERS)
    failure = CannotRun if has_adapter or not target.may_need_adapter else Unbound
    binding = Binding(choose_prefix(target, contents, failure))
    named = [(binding.prefix + name, shape) for name, shape in STANDARD
             if binding.prefix != "target_"]
    named += [(f"target_{name}", shape) for name, shape in OF_ADAPTERS]
    named += OF_MIMALLOC if binding.prefix in ("", "mi_") else []
    named += OF_FREERTOS
    misfits = {}
    for name, shape in named:
        if (function := contents.functions.get(name)) is None:
            continue
        if (bound := fit(function, shape)) is None:
            misfits[shape.role] = function
        elif shape.role not in binding.members or not is_of_adapter(name):
            binding.add(shape.role, bound)
    for member, function in misfits.items():
        if binding.has(function) or (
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
    bind_mallinfo(binding, contents, target.bits)
    if isinstance(target, HandIn):
        bind_lab(binding, contents, target.lab)
    init = contents.functions.get(f"{binding.prefix}init")
    if init and not {"init", "start"} & binding.members.keys():
        binding.left_out.append(f"{signature(init)} is not called: define target_init for it")
    return binding

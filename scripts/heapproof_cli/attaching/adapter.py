"""A reading, written as an ordinary adapter in C, or in C++ for a class."""
import textwrap
from dataclasses import dataclass
from pathlib import Path

from ..errors import CannotRun
from ..target.calls import Call, returns_handle
from ..target.generate import c_string
from ..target.signatures import Function, Value
from .reading import Reading

# Many an init does not check what it gets, and so gets only what nearly all can take.
POOL_ALIGNMENT, SMALLEST_POOL = 64, 32 << 10
LARGEST_POOL, LARGEST_CHECKED_POOL = 128 << 10, 4 << 20
CONSTANTS = {"BLOCK_SIZE": 64, "BLOCK_COUNT": 256, "CAPACITY": 64 << 10}
SETUP_ROLES = ("constructor", "init", "add")
UPSTREAM = """\
// The standard library's own resource would take memory that heapproof does not watch.
static struct : std::pmr::memory_resource {
    void *do_allocate(size_t size, size_t alignment) override
    {
        void *block = aligned_alloc(alignment < 16 ? 16 : alignment, size);
        if (block == NULL)
            FAIL;
        return block;
    }
    void do_deallocate(void *block, size_t, size_t) override { free(block); }
    bool do_is_equal(const memory_resource &that) const noexcept override { return this == &that; }
} upstream;
"""


def comment(paragraphs: list[str]) -> str:
    lines = [line for text in paragraphs
             for line in textwrap.wrap(" ".join(text.replace("*/", "* /").split()), 96)]
    return "/* " + "\n   ".join(lines) + " */\n"


def function_text(head: str, statements: list[str]) -> str:
    return f"{head}\n{{\n" + "".join(f"    {statement}\n" for statement in statements) + "}\n"


def is_status(value: Value) -> bool:
    """As opposed to a count of bytes, or a value with a name for success."""
    return value.is_number and value.c_type not in ("bool", "uint64_t") and value.success is None


@dataclass(frozen=True)
class Adapter:
    reading: Reading
    bits: int
    included: Path | None = None  # a header, or the source of a class
    has_exceptions: bool = True
    zero_is_success: bool = True
    offers: frozenset[str] = frozenset()  # keys of trial.BAD_POOLS
    is_trial: bool = False  # it takes every pool, and the choice shrinks the size that init gets

    @property
    def calls(self) -> dict[str, Call]:
        return self.reading.calls

    @property
    def owner(self) -> str:
        return self.calls["malloc"].function.owner

    @property
    def file_name(self) -> str:
        name = "adapter.cpp" if self.owner else "adapter.c"
        return f"written-{name}" if self.included and self.included.name == name else name

    @property
    def setup(self) -> list[Call]:
        return [self.calls[role] for role in SETUP_ROLES if role in self.calls]

    @property
    def pool_taker(self) -> Call | None:
        return next((call for call in self.setup if call.takes("memory")), None)

    @property
    def can_decline(self) -> bool:
        taker = self.pool_taker
        return bool(taker and taker.result.c_type not in ("void", "struct"))

    @property
    def with_status(self) -> list[str]:
        return [call.function.name for call in self.calls.values()
                if is_status(call.result) and (call in self.setup or call.takes("&block"))]

    @property
    def assumed(self) -> list[str]:
        texts = list(self.reading.assumed)
        if names := " and ".join(dict.fromkeys(self.with_status)):
            texts.append(f"0 from {names} means {'success' if self.zero_is_success else 'failure'}")
        if not self.reading.is_libc_like:
            texts.append("it need not take size 0 or a NULL block")
        return texts

    def declaration(self, function: Function) -> str:
        def type_of(value: Value) -> str:
            return "struct returned " if value.c_type == "struct" else (
                value.c_type if value.is_pointer else f"{value.c_type} ")

        parameters = ", ".join((type_of(each) + each.name).strip()
                               for each in function.parameters or ())
        label = f" __asm__({c_string(function.symbol)})" if function.symbol != function.name else ""
        result = type_of(function.result or Value("void"))
        return f"{result}{function.name}({parameters or 'void'}){label};\n"

    def expression(self, call: Call, **operands: str) -> str:
        operands = {"handle": "allocator", "&handle": "&allocator", "end": "(char *)memory + size",
                    "alignment": "sizeof(void *)"} | operands
        words = []
        for value, argument in zip(call.parameters, call.arguments):
            if argument is None:
                break
            word = operands.get(argument, argument)
            if value.is_number and argument in ("memory", "end"):
                word = f"(uintptr_t)({word})"
            is_cast = value.spelling and argument not in ("&upstream", "0")
            words.append(f"({value.spelling})({word})" if is_cast else word)
        arguments = ", ".join(words)
        if call.function.is_constructor:
            return f"new (storage) {self.owner}({arguments})"
        return f"{'allocator->' if self.owner else ''}{call.function.name}({arguments})"

    def succeeds(self, call: Call, expression: str) -> str:
        result = call.result
        if result.success is not None:
            return f"{expression} == {result.success}"
        if is_status(result):
            return f"{expression} {'==' if self.zero_is_success else '!='} 0"
        return expression if result.c_type == "bool" else f"{expression} != 0"

    def guarded(self, statements: list[str], failure: str) -> list[str]:
        """C++ fails by throwing."""
        if not (self.owner and self.has_exceptions):
            return statements
        return ["try {", *(f"    {statement}" for statement in statements), "} catch (...) {",
                f"    return {failure};", "}"]

    def setting_up(self, call: Call) -> list[str]:
        handle = self.reading.handle
        expression = self.expression(call, size="size" if call.takes("memory") else "CAPACITY")
        if call.function.is_constructor:
            return [f"allocator = {expression};"]
        if call is self.calls.get("init") and returns_handle(call, handle):
            if call.result.is_pointer:
                return [f"if ((allocator = {expression}) == NULL)", "    return false;"]
            return [f"__auto_type made = {expression};",
                    "__builtin_memcpy(storage, &made, sizeof made);"]
        is_pool = handle and handle.is_bytes and not call.takes("handle", "&handle")
        lines = ["allocator = memory;"] if is_pool and call.takes("memory") else []
        if call.result.c_type == "void":
            return [*lines, f"{expression};"]
        return [*lines, f"if (!({self.succeeds(call, expression)}))", "    return false;"]

    def state(self) -> list[str]:
        handle, parts = self.reading.handle, []
        used = {argument for call in self.calls.values() for argument in call.arguments}
        if any(call.takes("size") and not call.takes("memory") for call in self.setup):
            used.add("CAPACITY")
        used |= set() if self.calls["malloc"].takes("size") else {"BLOCK_SIZE"}
        if constants := [f"{name} = {value}" for name, value in CONSTANTS.items() if name in used]:
            parts.append(f"enum {{ {', '.join(constants)} }};\n")
        if taker := self.pool_taker:
            most = LARGEST_CHECKED_POOL if self.can_decline else LARGEST_POOL
            most = min([most, *(value.largest for value, argument
                                in zip(taker.parameters, taker.arguments) if argument == "size")])
            limits = {"min": min(SMALLEST_POOL, most // 2), "max": most,
                      "alignment": POOL_ALIGNMENT}
            if (self.is_trial or "small" in self.offers) and taker.takes("size", "end"):
                del limits["min"]
            if self.is_trial or "misaligned" in self.offers:
                del limits["alignment"]
            listed = ", ".join(f"target_pool_{name} = {value}" for name, value in limits.items())
            parts.append(f"const size_t {listed};\n")
        failure = "throw std::bad_alloc()" if self.has_exceptions else "abort()"
        parts += [UPSTREAM.replace("FAIL", failure)] if self.uses_upstream else []
        if self.owner:
            parts.append(f"alignas({self.owner}) static char storage[sizeof({self.owner})];\n"
                         f"static {self.owner} *allocator;\n")
        elif handle and self.needs_storage:
            # An init that gets a size and no memory may take the handle to be its start.
            more = " + CAPACITY" if "CAPACITY" in used else ""
            parts.append(f"static _Alignas(64) char storage[{handle.size or 4096}{more}]; "
                         f"/* the {handle.points_to or 'handle'} */\n"
                         "static void *allocator = storage;\n")
        elif handle:
            parts.append("static void *allocator;\n")
        return parts

    @property
    def needs_storage(self) -> bool:
        init = self.calls.get("init")
        return init is None or init.takes("handle") or init.result.c_type == "struct"

    @property
    def uses_upstream(self) -> bool:
        return self.calls["malloc"].function.is_resource or any(
            call.takes("&upstream") for call in self.setup)

    def start(self) -> list[str]:
        statements = ["std::pmr::set_default_resource(&upstream);"] if self.uses_upstream else []
        if self.is_trial and self.pool_taker:
            statements += ["const size_t parts[] = {size, size / 4 * 3, size / 16, size / 1024};",
                           "size = parts[heapproof_choice(4)];"]
        statements += [line for call in self.setup for line in self.setting_up(call)]
        head = "target_init(void *memory, size_t size)" if self.pool_taker else "target_start(void)"
        body = [*self.guarded(statements, "false"), "return true;"]
        return [function_text(f"bool {head}", body)] if statements else []

    def refusals(self, call: Call) -> list[str]:
        """Conditions under which the function is not called, and the adapter returns NULL."""
        conditions = [] if self.reading.is_libc_like or call.takes("block") else ["size == 0"]
        conditions += [] if call.takes("size") else ["size > BLOCK_SIZE"]
        return conditions + [
            f"{argument} > {value.largest:#x}"
            for value, argument in zip(call.parameters, call.arguments)
            if argument in ("size", "count") and value.largest < (1 << self.bits) - 1]

    def allocating(self, head: str, call: Call, before: list[str], **operands: str) -> str:
        conditions = self.refusals(call)
        if "alignment" in operands:
            most = call.parameters[call.arguments.index("alignment")].largest
            conditions += [f"alignment > {most:#x}"] if most < 1 << (self.bits - 1) else []
        lines = [f"if ({' || '.join(conditions)})", "    return NULL;"] if conditions else []
        expression = self.expression(call, **{"&block": "&made"}, **operands)
        if not call.takes("&block"):
            body = [f"return {expression};"]
        elif call.result.c_type == "void":
            body = ["void *made = NULL;", f"{expression};", "return made;"]
        else:
            body = ["void *made = NULL;",
                    f"return {self.succeeds(call, expression)} ? made : NULL;"]
        # UBSan would report a misaligned block as the adapter's fault, before the model sees it.
        unchecked = '__attribute__((no_sanitize("alignment")))\n' * call.function.is_resource
        return unchecked + function_text(
            f"void *{head}", [*before, *lines, *self.guarded(body, "NULL")])

    def freeing(self, head: str, call: Call, **operands: str) -> str:
        statement = f"{self.expression(call, **operands)};"
        if self.reading.is_libc_like:
            return function_text(f"void {head}", [statement])
        return function_text(f"void {head}", ["if (block != NULL)", f"    {statement}"])

    def aligned(self) -> list[str]:
        memalign, free = self.calls["memalign"], self.calls.get("free")
        takes_any = self.reading.is_libc_like or self.calls["malloc"].function.is_resource
        alignment = "alignment" if takes_any else "alignment < 8 ? 8 : alignment"
        # C11 gives aligned_alloc only sizes that are multiples of the alignment.
        name = "aligned_alloc" if memalign.function.name.endswith("aligned_alloc") else "memalign"
        parts = [self.allocating(f"target_{name}(size_t alignment, size_t size)", memalign, [],
                                 alignment=alignment)]
        own = self.calls.get("free_aligned") or (free if free and free.takes("alignment") else None)
        if own:
            head = "target_free_aligned(void *block, size_t alignment, size_t size)"
            parts.append(self.freeing(head, own, alignment=alignment))
        return parts

    def resizing(self, call: Call) -> str:
        head = ("target_realloc_sized(void *block, size_t old_size, size_t size)"
                if call.takes("old_size") else "target_realloc(void *block, size_t size)")
        # Size 0 gets NULL, which must then mean that the block is gone. So it becomes size 1.
        before = ["if (block == NULL)", "    return target_malloc(size);", "size += size == 0;"]
        return self.allocating(head, call, [] if self.reading.is_libc_like else before)

    def functions(self) -> list[str]:
        calls = self.calls
        parts = [*self.start(), self.allocating("target_malloc(size_t size)", calls["malloc"], [])]
        if free := calls.get("free"):
            parts.append(self.freeing("target_free_sized(void *block, size_t size)"
                                      if free.takes("size") else "target_free(void *block)", free))
        if calloc := calls.get("calloc"):
            before = [] if self.reading.is_libc_like else ["if (count == 0)", "    return NULL;"]
            head = "target_calloc(size_t count, size_t size)"
            parts.append(self.allocating(head, calloc, before))
        parts += [self.resizing(calls["realloc"])] if "realloc" in calls else []
        parts += self.aligned() if "memalign" in calls else []
        if reset := calls.get("reset"):
            parts.append(function_text("void target_reset(void)", [f"{self.expression(reset)};"]))
        for role, head in (("usable_size", "size_t target_malloc_usable_size(void *block)"),
                           ("check", "bool target_check(void)")):
            if role in calls:
                parts.append(function_text(head, [f"return {self.expression(calls[role])};"]))
        return parts

    def preamble(self) -> list[str]:
        headers = ["heapproof/target.h", "stdint.h", *(["new"] if self.owner else []),
                   *(["memory_resource", "stdlib.h"] if self.uses_upstream else [])]
        parts = ["".join(f"#include <{header}>\n" for header in headers)]
        if self.included and '"' in self.included.name:
            raise CannotRun(f'an adapter cannot include {self.included}, whose name has a "')
        if self.included:  # by its name, so that a copy of the sources tests that copy
            return [*parts, f'#include "{self.included.name}"\n']
        functions = list(dict.fromkeys(call.function for call in self.calls.values()))
        parts += [f"struct returned {{ uint64_t words[{-(-call.result.size // 8)}]; }};\n"
                  for call in self.setup if call.result.c_type == "struct"]
        return [*parts, "".join(map(self.declaration, functions))]

    def text(self) -> str:
        heading = ["heapproof wrote this adapter from the allocator's signatures. To correct it, "
                   "edit it and name it on the command line beside the sources.",
                   *(f"Assumed: {text}." for text in self.assumed),
                   *(f"TO BE SETTLED: {text}." for text in self.reading.doubts)]
        return "\n".join([comment(heading), *self.preamble(), *self.state(), *self.functions()])

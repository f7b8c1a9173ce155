"""Proves a program that uses the reference heap, against the contracts in caller.h.

WP sees each block as an object of its own, with the one type that it gets where it is allocated.
That is true to the real heap only while the program reaches the heap's memory in no other way, so
every other way is refused here, with the reason.
"""
import re
from collections.abc import Iterator

from .plan import AllowedWarning, Ghost, Trusted
from .program import Program, words
from .runner import Runner
from .syntax import Node, ShippedSource, bare, callee_of, descendants, name_in, parts_of, place_of

FOLDER = "proofs/heap/clients"
MODEL = "hp_model"
SWITCHES = ("HP_ALIGN", "HP_MAX_HEAP", "HP_LARGEST_HEAP", "INTPTR_MAX")
CALLS = ("hp_init_buffer", "hp_malloc", "hp_free")
INIT, SITE, FREE = "hp_init_buffer_of_program", "hp_malloc_at", "hp_free_of_program"
INIT_CALL = rf"{INIT}\([^;]*?, ?\(void \*\)\((\w+)\),"  # as Frama-C prints it
BYTES = {"char", "signed char", "unsigned char", "uint8_t", "int8_t"}
TRUSTED = (
    "The heap's calls, by their contracts in proofs/heap/clients/caller.h, which `heapproof prove` "
    "proves of the heap. Assumed: a block, which is proved to be aligned, to overlap no other and "
    "to keep its bytes, behaves as a C object of the type that it gets where it is allocated."
)


def prepare(runner: Runner, unit: str, macros: str, includes: str) -> tuple[set[str], list[str]]:
    """Writes the unit and adds to the plan. Returns the names that it adds, and the refusals.

    Each place that calls hp_malloc gets a copy of the contract, for the type that it allocates.
    """
    start = f'{macros}#include "{FOLDER}/program.h"\n'
    file = runner.tree.top / unit
    file.write_text(f"{start}void *{SITE}(int, hp_heap *, size_t);\n"
                    f"#define hp_malloc(heap, size) {SITE}(__COUNTER__, heap, size)\n{includes}")
    source = ShippedSource(runner, unit)
    types, refusals = allocated_types(source)
    sites = {f"{SITE}_{number}": name for number, name in types.items()}
    file.write_text(
        start + "".join(f"void *{site}(hp_heap *, size_t);\n" for site in sites)
        + f"#define hp_malloc(heap, size) HP_PASTE({SITE}_, __COUNTER__)(heap, size)\n{includes}"
        + f'#include "{FOLDER}/program_end.h"\n'
        + "".join(f"typedef {name} {site}_type;\n#define HP_MALLOC {site}\n"
                  f'#include "{FOLDER}/program_malloc.h"\n'
                  f"void *{site}(hp_heap *heap, size_t size) {{ return 0; }}\n"
                  for site, name in sites.items()))
    runner.plan.trusted.append(Trusted(TRUSTED, [INIT, FREE, *sites]))
    runner.plan.trusted.append(Trusted("The lock's hooks.", ["hp_lock_acquire", "hp_lock_release"]))
    runner.plan.warning.append(AllowedWarning(
        "Cast with incompatible pointers types", "only a new block's type is allowed", ["*"]))
    runner.plan.ghost.append(Ghost([MODEL]))
    logic = re.findall(r"(?:axiomatic|predicate|logic integer) (\w+)",
                       runner.tree.read(f"{FOLDER}/program.h"))
    return {*logic, INIT, FREE, *sites}, [*refusals, *refusals_in_code(source)]


def pointee(node: Node) -> str:
    """What a pointer points to, without qualifiers."""
    written = node["type"].get("desugaredQualType", node["type"]["qualType"])
    return " ".join(re.sub(r"\b(const|volatile|restrict)\b", "", written).split()) \
        .removesuffix("*").strip()


def converted(cast: Node) -> Node:
    operand: Node = cast["inner"][0]
    while operand["kind"] == "ParenExpr":
        operand = operand["inner"][0]
    return operand


def allocated_types(source: ShippedSource) -> tuple[dict[int, str], list[str]]:
    types: dict[int, str] = {}
    refusals = []
    nodes = [node for function in source.functions.values() for node in descendants(function)]
    wanted = {converted(node)["id"]: pointee(node) for node in nodes
              if node.get("castKind") == "BitCast"}
    for call in (node for node in nodes if callee_of(node) == SITE):
        name = re.sub(r"^void$", "char", wanted.get(call["id"], "void"))
        known = types.setdefault(int(call["inner"][1]["value"]), "char" if "(" in name else name)
        if known != name or "hp_heap" in words(name):
            refusals.append(f"{place_of(call)}: the model cannot make this block a {name}")
    return types, refusals


def refusals_in_code(source: ShippedSource) -> Iterator[str]:
    heap_types = source.names_of_type("hp_heap")
    nodes = [node for top in source.top["inner"]
             if not re.match(r"(\./)?(/|proofs/|allocator/|$)", place_of(top).file)
             for node in [top, *descendants(top)] if "kind" in node]
    given_to = {node["inner"][2]["id"]: callee_of(node) for node in nodes
                if callee_of(node) in (INIT, FREE)}
    variables = {node["id"]: node for node in nodes if node["kind"] == "VarDecl"}
    heaps: set[str] = set()
    for node in nodes:
        written = node.get("type", {}).get("qualType", "")
        reason = None
        if node.get("castKind") in ("BitCast", "IntegralToPointer"):
            reason = refusal_of_cast(node, given_to.get(node["id"]))
        elif node["kind"] == "FunctionDecl":
            given = [each for each in parts_of(node, "ParmVarDecl")
                     if words(each["type"]["qualType"]) & heap_types]
            reason = SECOND_HEAP if len(given) > 1 else None
        elif node["kind"] in ("VarDecl", "FieldDecl") and "*" not in written \
                and words(written) & heap_types:
            heaps.add(node["name"])
            if len(heaps) > 1 or "[" in written:
                reason = SECOND_HEAP
            elif node.get("storageClass") != "static":
                reason = "make the hp_heap a static variable: the model cannot end a heap's life"
        elif callee_of(node) == INIT:
            buffer = variables.get(bare(node["inner"][2]).get("referencedDecl", {}).get("id"), {})
            if buffer.get("storageClass") != "static" or "[" not in buffer["type"]["qualType"]:
                reason = f"the buffer must be a static array, given by its name: {ONLY_BLOCKS}"
        elif node["kind"] == "DeclRefExpr" and node["referencedDecl"]["kind"] == "FunctionDecl":
            name = name_in(node)
            if name.startswith("hp_") and name not in (INIT, SITE, FREE, *source.functions):
                reason = f"{name} has no contract for programs; {', '.join(CALLS)} have"
        if reason:
            yield f"{place_of(node)}: {reason}"


SECOND_HEAP = "this may be a second heap, and the model describes one"
ONLY_BLOCKS = "the model does not see that the blocks lie in it, so nothing else may reach it"
ONE_TYPE = "the model sees each object through one type, so it would miss what this cast does"


def refusal_of_cast(cast: Node, callee: str | None) -> str | None:
    operand = converted(cast)
    if cast["castKind"] == "IntegralToPointer":
        return "the model cannot tell what a pointer made from a number points to"
    is_harmless = (
        callee_of(operand) == SITE or operand.get("castKind") == "NullToPointer"
        or callee == FREE or (callee == INIT and pointee(operand) in BYTES)
        # libc's contracts see a void * as chars, and not even as unsigned ones.
        or pointee(cast) == pointee(operand)
        or (pointee(operand), pointee(cast)) == ("char", "void"))
    return None if is_harmless else f"{ONE_TYPE}. Give a block its type where hp_malloc returns it"


def refusals_in_listing(own: Program, library: set[str]) -> Iterator[str]:
    """Annotations and ghost code, which clang does not read."""
    texts = {name: text for name, text in own.logic.items() if name not in library}
    texts |= {name: function.contract + function.body
              for name, function in own.functions.items() if name not in library}
    buffers = set(re.findall(INIT_CALL, " ".join(texts.values())))
    pointer_names = re.findall(r"typedef [^;{]*\*+ ?(\w+);", " ".join(own.declarations))
    cast = re.compile(r"\((?!void\b)(?:[\w ]+\*[ *]*|{})\)(?!0\b)".format(
        "|".join(pointer_names) or r"\0"))
    initialisers = {"a variable's initial value": " ".join(
        text.partition("=")[2] for text in own.declarations)}
    for name, text in (texts | initialisers).items():
        logic = own.logic.get(name) or own.annotations(name)
        if found := cast.search(logic):
            yield f"{name} has the cast {found[0]} in an annotation: {ONE_TYPE}"
        if "hp_private" in words(text):
            yield f"{name} names the fields of hp_heap, which are private"
        if re.search(rf"(?<!&)& ?{MODEL}\b", text):  # it would be an object that calls leave alone
            yield f"{name} takes the address of one of the heap's counts, which are not in memory"
        rest = re.sub(rf"sizeof\(\w+\)|{INIT_CALL}", "", text)
        if INIT in words(rest):
            yield f"{name} does not give hp_init_buffer an array by its name: {ONLY_BLOCKS}"
        for buffer in sorted(buffers & words(rest)):
            yield f"{name} names the heap's buffer {buffer}: {ONLY_BLOCKS}"

"""The public methods of a source's C++ classes. They come from clang's syntax tree, since the
compiler leaves nothing in the object of a method that is inline and not yet called."""
import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..target import names
from ..target.calls import RESOURCE
from ..target.signatures import Function, Value

Node = dict[str, Any]
MOST_CLASSES = 16  # each costs a run of the compiler
TEMPLATE_NUMBERS = {names.ALIGNMENT: "16", names.BLOCK_SIZE: "64", names.BLOCK_COUNT: "256"}
BYTE_TYPES = r"void|(unsigned |signed )?char|(std::)?(byte|u?int8_t)"
INTEGER_BITS = {"char": 8, "short": 16, "long long": 64, "int": 32}
SIZE, BLOCK = Value("uint64_t", "size"), Value("void *", "block", is_bytes=True)
ALIGNMENT = replace(SIZE, name="alignment")


def ask_clang(command: list[str], *questions: str) -> str:
    flags = [word for question in questions for word in ("-Xclang", question)]
    done = subprocess.run([*command, "-fsyntax-only", *flags], capture_output=True)
    return done.stdout.decode(errors="replace")


def value_from(spelling: str, name: str, bits: int) -> Value:
    plain = re.sub(r"\b(const|volatile|struct|class|__restrict)\b", "", spelling).strip()
    if plain.endswith("*"):
        inner = plain.rstrip("* ")
        is_bytes = bool(re.fullmatch(BYTE_TYPES, inner))
        is_exact = plain.replace(" ", "") in ("void*", "void**") or not is_bytes
        return Value("void *", name, "" if is_bytes else inner.rpartition("::")[2], is_bytes,
                     plain.count("*") > 1, spelling="" if is_exact else spelling)
    if plain in ("void", "bool"):
        return Value(plain, name)
    if plain == "std::align_val_t":
        return replace(ALIGNMENT, spelling=plain)
    if re.fullmatch(r"(std::)?size_t|size_type|((unsigned|signed|long|short|int|char) ?)+", plain):
        width = next((width for word, width in INTEGER_BITS.items() if word in plain), bits)
        return Value(f"{'u' if 'unsigned' in plain or 'size_' in plain else ''}int{width}_t", name)
    return Value("other", name)


def method_from(node: Node, owner: str, source: Path, bits: int) -> Function:
    inner = node.get("inner", [])
    parameters = tuple(
        replace(value_from(each["type"].get("desugaredQualType") or each["type"]["qualType"],
                           each.get("name", ""), bits), has_default="init" in each)
        for each in inner if each["kind"] == "ParmVarDecl")
    result = value_from(node["type"]["qualType"].partition("(")[0], "", bits)
    result = Value("void") if result.c_type == "other" else result  # an adapter ignores it
    bodies = [each.get("inner", []) for each in inner if each["kind"] == "CompoundStmt"]
    is_empty = any(all(each.get("castKind") == "ToVoid" and "Call" not in json.dumps(each)
                       for each in body) for body in bodies)
    return Function(node["name"], node["name"], source.name, result, parameters, owner=owner,
                    is_constructor=node["kind"] == "CXXConstructorDecl", is_empty=is_empty)


def methods_of(record: Node, owner: str, source: Path, bits: int) -> list[Function]:
    access, public, hidden = "private" if record["tagUsed"] == "class" else "public", [], {}
    for node in record.get("inner", []):
        access = node["access"] if node["kind"] == "AccessSpecDecl" else access
        is_usable = not (node.get("isImplicit") or node.get("explicitlyDeleted"))
        if node["kind"] in ("CXXMethodDecl", "CXXConstructorDecl") and is_usable:
            method = hidden[node["name"]] = method_from(node, owner, source, bits)
            is_copy = method.is_constructor and "&" in node["type"]["qualType"]
            public += [method] if access == "public" and not is_copy else []
    if not any(method.is_constructor for method in public):
        public.append(Function(owner, owner, source.name, Value("void"), (), owner=owner,
                               is_constructor=True))
    if "do_allocate" in hidden and "do_deallocate" in hidden:  # the standard fixes the rest
        public = [method for method in public if not method.name.startswith("do_")] + [
            replace(hidden["do_allocate"], name="allocate", parameters=(SIZE, ALIGNMENT),
                    is_resource=any(RESOURCE in str(base) for base in record.get("bases", []))),
            replace(hidden["do_deallocate"], name="deallocate",
                    parameters=(BLOCK, SIZE, ALIGNMENT))]
    return public


def template_argument(parameter: Node) -> str:
    if not parameter["kind"].startswith("NonType"):
        return "char"
    name = parameter.get("name", "").lower()
    is_size = name == "n"  # as in std::array
    return next((number for pattern, number in TEMPLATE_NUMBERS.items()
                 if pattern.search(name) and not is_size), "65536")


def definitions(dump: str, name: str) -> Iterator[tuple[Node, str]]:
    """Each class of that name, with the arguments that it needs if it is a template."""
    for text in re.findall(r"^\{$.*?^\}$", dump, re.MULTILINE | re.DOTALL):
        node, arguments = json.loads(text), ""
        if node.get("name") == name and node["kind"] == "ClassTemplateDecl":
            needed = [template_argument(each) for each in node["inner"]
                      if each["kind"].endswith("ParmDecl") and "defaultArg" not in each]
            arguments = f"<{', '.join(needed)}>"
            node = next(each for each in node["inner"] if each["kind"] == "CXXRecordDecl")
        if node.get("name") == name and node["kind"] == "CXXRecordDecl" and (
                node.get("completeDefinition") and not node["definitionData"].get("isAbstract")):
            yield node, arguments


def class_methods(
    command: list[str], source: Path, own_text: str, bits: int, seen: set[str]
) -> list[Function]:
    """`command` compiles the source. `own_text` is that with its headers, less the system's.
    The classes in `seen` are passed over, and the others added to it."""
    own = set(re.findall(r"\b(?:class|struct)\s+(?:\w+(?:\(\w+\))?\s+)*?(\w+)\s*(?:final\s*)?[:{]",
                         own_text))
    members: dict[str, list[str]] = {}
    for line in ask_clang(command, "-ast-list").splitlines():
        scope, _, member = line.rpartition("::")
        if scope.rpartition("::")[2] in own and not scope.startswith(("std::", "__")):
            members.setdefault(scope, []).append(member)
    outermost = [scope for scope in members if scope.rpartition("::")[0] not in members]
    likely = [scope for scope in outermost
              if any(names.strength(member, "malloc") for member in members[scope])]
    methods = []
    for scope in [scope for scope in likely or outermost if scope not in seen][:MOST_CLASSES]:
        dump = ask_clang(command, "-ast-dump=json", f"-ast-dump-filter={scope}")
        for record, arguments in list(definitions(dump, scope.rpartition("::")[2]))[-1:]:
            seen.add(scope)
            owner = scope.replace("(anonymous namespace)::", "") + arguments
            methods += methods_of(record, owner, source, bits)
    return methods

"""The parts of a function that may be edited: not its assertions, its logging or its constants."""
import re
from collections.abc import Iterator
from dataclasses import dataclass

from .syntax import Function, Node

CALLS = ("CallExpr", "CXXMemberCallExpr", "CXXOperatorCallExpr")
JUMPS = ("ReturnStmt", "BreakStmt", "ContinueStmt", "GotoStmt")
LOOPS = ("WhileStmt", "ForStmt", "CXXForRangeStmt")
# The compiler needs their values, or never runs them.
FIXED = ("ConstantExpr", "UnaryExprOrTypeTraitExpr", "GCCAsmStmt", "CXXDefaultArgExpr",
         "StaticAssertDecl", "CXXRecordDecl", "RecordDecl", "EnumDecl", "TypedefDecl")
STOPPING = re.compile(r"assert|abort|panic|fatal|^_*(die|exit|builtin_trap|builtin_unreachable)$",
                      re.IGNORECASE)
PRINTING = re.compile(r"printf|^(f?puts|f?putc|putchar|perror|fflush)$|(^|_)(log|message)(_|$)",
                      re.IGNORECASE)


@dataclass(frozen=True)
class Site:
    node: Node
    parent: Node
    is_statement: bool
    is_last: bool  # nothing in its function runs after it

    @property
    def is_condition(self) -> bool:
        return self.node is condition_of(self.parent)


def condition_of(node: Node) -> Node | None:
    if node.record.get("hasVar"):
        return None
    index = {"IfStmt": int(node.record.get("hasInit", 0)), "WhileStmt": 0, "DoStmt": 1,
             "ForStmt": 2, "ConditionalOperator": 0}.get(node.kind)
    return None if index is None else node.children[index]


def statements_in(node: Node) -> list[Node]:
    if node.kind == "IfStmt":
        return node.children[-2 if node.record.get("hasElse") else -1:]
    if node.kind in (*LOOPS, "CaseStmt", "DefaultStmt", "LabelStmt"):
        return node.children[-1:]
    return node.children[:1] if node.kind == "DoStmt" else (
        node.children if node.kind == "CompoundStmt" else [])


def callee_of(node: Node) -> str:
    return node.children[0].name if node.kind in CALLS else ""


def has_effect(node: Node) -> bool:
    return any(each.kind in (*CALLS, "CompoundAssignOperator", "AtomicExpr", "CXXDeleteExpr")
               or each.operator in ("=", "++", "--") for each in node.walk())


def only_stops(node: Node) -> bool:
    if node.kind == "CompoundStmt":
        return any(map(only_stops, node.children))
    return node.kind in CALLS and bool(
        STOPPING.search(callee_of(node)) or "noreturn" in node.children[0].type)


def macro_of(node: Node, function: Function) -> str:
    """The name of the macro that makes all of the node."""
    if not (node.span and node.first and node.last and node.first.spelling and not node.is_in_macro
            and node.first.start == node.last.start):
        return ""
    return re.split(r"\W", function.source.code[slice(*node.span)])[0]


def is_assertion(node: Node, function: Function) -> bool:
    """An assert, or a test whose only work is to stop the program."""
    branches = statements_in(node) if node.kind == "IfStmt" else []
    return bool(only_stops(node) and node.kind in CALLS or STOPPING.search(macro_of(node, function))
                or any(map(only_stops, branches))
                and all(only_stops(each) or each.kind == "NullStmt" for each in branches))


def is_constant(node: Node) -> bool:
    if node.kind == "UnaryExprOrTypeTraitExpr":
        return True
    if node.kind == "DeclRefExpr":
        return bool(node.record["referencedDecl"]["kind"] == "EnumConstantDecl"
                    or node.record.get("nonOdrUseReason") == "constant")
    return node.kind != "CXXThisExpr" and all(map(is_constant, node.children))


def is_fixed(node: Node) -> bool:
    if node.kind != "VarDecl":
        return node.kind in FIXED
    is_named_constant = node.type.startswith("const ") and all(map(is_constant, node.children))
    return is_named_constant or any(map(node.record.get, ("storageClass", "constexpr", "tls")))


def sites_in(function: Function, node: Node, is_last: bool = True) -> Iterator[Site]:
    statements = statements_in(node)
    for child in node.children:
        if is_assertion(child, function) or PRINTING.search(
                callee_of(child) or macro_of(child, function)):
            continue
        is_statement = any(child is each for each in statements)
        ends = is_last and (node.kind != "CompoundStmt" or child is node.children[-1])
        code = function.source.code[slice(*child.span or (0, 0))]
        if code and not child.kind.endswith(("Decl", "ConstantExpr")) and not re.search(
                r"\n\s*#", code):
            yield Site(child, node, is_statement, ends and node.kind not in LOOPS)
        if not is_fixed(child):
            yield from sites_in(function, child, ends and node.kind not in LOOPS)


def names_used(function: Function) -> tuple[set[str], set[str]]:
    """What it refers to within its assertions, and outside them."""
    inside, outside, waiting = set[str](), set[str](), [function.body]
    while waiting:
        if is_assertion(node := waiting.pop(), function):
            inside.update(each.name for each in node.walk())
        else:
            outside.add(node.name)
            waiting += node.children
    return inside, outside

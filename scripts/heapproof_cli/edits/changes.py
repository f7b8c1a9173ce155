"""The edits of a function: slips to plant in it, and repairs to try on it."""
import re
from collections.abc import Iterator

from .edit import Edit, Form, on_one_line
from .sites import (CALLS, JUMPS, Site, callee_of, has_effect, is_constant, macro_of, sites_in)
from .syntax import Function, Node

SLIPS = {
    "+": "-", "-": "+", "*": "+", "/": "*", "%": "/", "<<": ">>", ">>": "<<", "&": "|", "|": "&",
    "^": "|", "<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "&&": "||",
    "||": "&&", "+=": "-=", "-=": "+=", "|=": "=", "&=": "=", "++": "--", "--": "++", "!": "",
    "~": "",
}
# A repair may put any operator in place of another of its family.
FAMILIES = ["+ - *", "* / %", "<< >>", "& | ^", "< <= > >= == !=", "&& ||", "= += -= |= &=",
            "++ --"]
ON_POINTERS = {"+", "-", "=", "+=", "-=", "++", "--", *"< <= > >= == != && || !".split()}
GIVES_TRUTH = {*"< <= > >= == != && || !".split()}
HEADER_SIZES = ("(int)sizeof(void *)", "2 * (int)sizeof(void *)")
COPYING = re.compile(r"mem(cpy|move|set)|copy|zero", re.IGNORECASE)
MAPPING = re.compile(r"brk|mmap|mremap")
INTEGER = re.compile(r"((const|volatile|unsigned|signed|char|short|int|long) ?)+")
POINTER = re.compile(r".*\*( ?(const|volatile|_*restrict))*")
STRUCT = re.compile(r"struct \w+")
SIZE = re.compile(r"(const )?unsigned (long|long long|int)")
LARGEST_SIZE = "__SIZE_MAX__ / 2"  # which leaves room for the sums that follow


class Changes:
    """Those of one site."""

    def __init__(self, function: Function, site: Site) -> None:
        assert site.node.span
        self.function, self.site, self.node, self.span = function, site, site.node, site.node.span
        self.code = function.source.code
        self.is_integer = bool(INTEGER.fullmatch(self.node.type))
        self.is_size_t = self.node.type.removeprefix("const ") == function.size_type
        self.is_for_builtin = callee_of(site.parent).startswith("__builtin_")

    def text(self, node: Node) -> str:
        return on_one_line(self.code[slice(*node.span)]) if node.span else ""

    def edit(self, kind: str, new: str, form: Form = Form.VALUE,
             part: tuple[int, int] | None = None) -> Edit:
        return Edit(self.function.source, self.span, form, part or self.span, new, kind,
                    self.function)

    def operator_place(self) -> tuple[int, int] | None:
        """None unless the operator is written in the function itself."""
        operands = [child.span for child in self.node.children if child.span]
        if not self.node.operator or len(operands) != len(self.node.children):
            return None
        edges = [self.span[0], *(edge for span in operands for edge in span), self.span[1]]
        for start, end in zip(edges[::2], edges[1::2]):
            if self.code[start:end].strip() == self.node.operator:
                start = self.code.index(self.node.operator, start)
                return start, start + len(self.node.operator)
        return None

    def with_operator(self, new: str) -> Iterator[Edit]:
        old, operands = self.node.operator, self.node.children
        pointers = [bool(POINTER.fullmatch(each.type)) for each in operands]
        is_sign = len(operands) == 1 and old in "+-*&"
        is_numeric = all(is_pointer or INTEGER.fullmatch(each.type)
                         for each, is_pointer in zip(operands, pointers))
        is_offset = new in ON_POINTERS and new != "=" and pointers[0] and not any(pointers[1:])
        fits = bool(old in GIVES_TRUTH or is_numeric and (is_offset or not any(pointers)))
        # In `end - start - n`, a product would bind to the pointer.
        fits &= new != "*" or not any(POINTER.fullmatch(part.type) for each in operands
                                      if each.operator == "-" for part in each.children)
        if fits and not is_sign and (place := self.operator_place()):
            form = Form.EFFECT if self.site.is_statement else Form.VALUE
            yield self.edit("operator", new, Form.CONDITION if old == "!" else form, place)

    def is_own_number(self) -> bool:
        """A literal, a sizeof or a named constant, but not one of the system's, such as a flag."""
        node, first = self.node, self.node.first
        is_whole = not node.children or node.kind == "UnaryExprOrTypeTraitExpr"
        written = node.record.get("type", {})
        return bool(
            self.is_integer and is_constant(node) and (is_whole or macro_of(node, self.function))
            and INTEGER.fullmatch(written.get("desugaredQualType") or written.get("qualType", ""))
            and not (first and first.spelling and not re.match(r"/(?!usr/)", first.spelling[0]))
            and "memory_order" not in self.text(node) and not self.site.is_condition
            and not self.is_for_builtin)

    def constants(self) -> Iterator[Edit]:
        text = self.text(self.node)
        if text in ("true", "false") and not self.site.is_condition:
            yield self.edit("constant", "false" if text == "true" else "true")
        elif self.is_own_number():
            digits = re.fullmatch(r"(0|[1-9]\d{,8})([uUlL]*)", text)
            for step in (1, -1):
                if digits and int(digits[1]) + step >= 0:
                    yield self.edit("constant", f"{int(digits[1]) + step}{digits[2]}")
                elif not digits:
                    yield self.edit("constant", f"{text} {'+' if step > 0 else '-'} 1")

    def conditions(self) -> Iterator[Edit]:
        node = self.node
        if self.site.is_condition and not is_constant(node) and not node.is_in_macro:
            yield self.edit("condition", "0", Form.CONDITION)
            if self.site.parent.kind in ("IfStmt", "ConditionalOperator"):
                yield self.edit("condition", "1", Form.CONDITION)
        if node.operator in ("&&", "||") and self.operator_place():
            yield from (self.edit("condition", self.text(each), Form.CONDITION)
                        for each in node.children)

    def dropped(self) -> Iterator[Edit]:
        node = self.node
        is_simple = "valueCategory" in node.record or macro_of(node, self.function)
        # Without a jump that is all of its branch, the condition before it might as well be false.
        is_early_jump = node.kind in JUMPS and not self.site.is_last and (
            len(self.site.parent.children) > 1 and self.site.parent.kind == "CompoundStmt")
        declares = node.kind == "DeclStmt"
        if self.site.is_statement and not declares and (
                is_early_jump or is_simple and has_effect(node)):
            yield self.edit("statement", "", Form.STATEMENT)

    def slips(self) -> Iterator[Edit]:
        if self.node.operator in SLIPS:
            yield from self.with_operator(SLIPS[self.node.operator])
        yield from (*self.constants(), *self.conditions(), *self.dropped())

    def other_operators(self) -> Iterator[Edit]:
        node = self.node
        is_test_for_null = node.operator and self.text(node.children[-1]) in ("NULL", "nullptr")
        for family in map(str.split, [] if is_test_for_null else FAMILIES):
            for new in family if node.operator in family else []:
                yield from self.with_operator(new) if new != node.operator else ()
        if node.operator in ("+", "-", "&", "|") and len(node.children) == 2 and (
                self.operator_place() and node.children[0].type == node.type):
            yield self.edit("operator", self.text(node.children[0]))
        if node.operator in ("&", "&=") and len(node.children) == 2 and self.operator_place():
            mask = node.children[1]
            text = f"({self.text(mask)})" if len(mask.children) > 1 else self.text(mask)
            yield self.edit("operator", f"~{text}", part=mask.span)
        is_test = self.site.is_condition or self.site.parent.operator in ("&&", "||")
        if is_test and node.operator not in GIVES_TRUTH and not node.is_in_macro:
            yield self.edit("condition", f"!({self.text(node)})", Form.CONDITION)

    def header_sizes(self) -> Iterator[Edit]:
        """A size that is compared, stored or passed on, with a header more or less."""
        node, parent = self.node, self.site.parent
        is_used = parent.kind in (*CALLS, "VarDecl", "ReturnStmt") or (
            parent.operator in ("<", "<=", ">", ">=", "=", "+=", "-=")
            and node is parent.children[-1])
        if is_used and SIZE.fullmatch(node.type) and not (
                node.is_in_macro or node.kind == "IntegerLiteral" or self.is_for_builtin):
            text = self.text(node) if node.operator in ("", *"+-*/") else f"({self.text(node)})"
            for size in ("1", *HEADER_SIZES) if node.kind != "ConditionalOperator" else ():
                yield from (self.edit("size", f"{text} {sign} {size}") for sign in "+-")

    def saturated(self) -> Iterator[Edit]:
        node, text = self.node, self.text(self.node)
        operands = [self.text(child) for child in node.children]
        if not self.is_size_t or is_constant(node) or has_effect(node):
            return
        if node.operator == "*" and len(operands) == 2 and self.operator_place():
            wraps = "({1}) && ({0}) > {2} / ({1})".format(*operands, LARGEST_SIZE)
        elif node.operator == "+" and len(operands) == 2 and self.operator_place():
            wraps = " || ".join(f"({self.text(child)}) > {LARGEST_SIZE}"
                                for child in node.children if not is_constant(child))
        elif macro_of(node, self.function) and any(each.operator == "+" for each in node.walk()):
            wraps = " || ".join(dict.fromkeys(
                f"{each.name} > {LARGEST_SIZE}" for each in node.walk()
                if each.kind == "DeclRefExpr" and each.span and SIZE.fullmatch(each.type)))
        else:
            return
        if wraps:
            wraps = re.sub(r"(?<![\w)])\((\w+)\)(?= [>&?|]|$)", r"\1", wraps)
            yield self.edit("fix", f"{wraps} ? {LARGEST_SIZE} : {text}")

    def smaller_lengths(self) -> Iterator[Edit]:
        node, parent, text = self.node, self.site.parent, self.text(self.node)
        is_length = self.is_integer and node is parent.children[-1] and not has_effect(node)
        if is_length and COPYING.search(callee_of(parent)):
            scopes = [each for each in self.function.body.walk() if each.kind == "CompoundStmt"
                      and each.span and each.span[0] < self.span[0] < each.span[1]]
            earlier = [variable for scope in scopes for each in scope.children
                       if each.kind == "DeclStmt" and each.span and each.span[1] <= self.span[0]
                       for variable in each.children]
            for other in [*self.function.parameters, *earlier]:
                if SIZE.fullmatch(other.type) and other.name not in ("", text):
                    yield self.edit("fix", f"{text} < {other.name} ? {text} : {other.name}")

    def returns_on_null(self) -> Iterator[Edit]:
        node, result = self.node, self.function.result
        setter = node.children[-1] if node.kind == "DeclStmt" else node
        calls = [callee_of(each) for each in node.walk() if each.kind in CALLS]
        name = setter.name if setter.kind == "VarDecl" else (
            self.text(setter.children[0]) if setter.operator == "=" else "")
        end = re.compile(r"(?<=;)|\s*;").match(self.code, self.span[1])
        may_return = self.site.parent.kind == "CompoundStmt" and not STRUCT.fullmatch(result)
        if calls and name and end and POINTER.fullmatch(setter.type) and may_return:
            failed = f"{name} == (void *)-1" if any(map(MAPPING.search, calls)) else f"!{name}"
            place = (end.end(), end.end())
            for value in {"void": [""], "int": [" 0", " -1"]}.get(result, [" 0"]):
                yield Edit(self.function.source, place, Form.INSERTION, place,
                           f"if ({failed}) return{value};", "fix", self.function)

    def repairs(self) -> Iterator[Edit]:
        yield from (*self.slips(), *self.other_operators(), *self.header_sizes(), *self.saturated(),
                    *self.smaller_lengths(), *self.returns_on_null())


def slips_of(function: Function) -> list[Edit]:
    """The mistakes that anyone might make."""
    return [edit for site in sites_in(function, function.body)
            for edit in Changes(function, site).slips()]


def repairs_of(functions: list[Function]) -> Iterator[Edit]:
    """Those, their opposites, and the edits that allocators' real fixes make. To change the call of
    a function that only asserts would be to change a check."""
    checks = {each.name for each in functions if each.result == "void" and not slips_of(each)}
    for function in functions:
        skipped = {id(part) for node in function.body.walk() if callee_of(node) in checks
                   for part in node.walk()}
        for site in sites_in(function, function.body):
            yield from Changes(function, site).repairs() if id(site.node) not in skipped else ()

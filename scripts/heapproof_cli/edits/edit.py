"""One small edit of a function."""
from dataclasses import dataclass, field
from enum import IntEnum

from .syntax import Function, Source

LONGEST_QUOTE = 60
# Of two edits that do as well, the one of the earlier kind is the likelier repair.
KINDS = ("operator", "fix", "constant", "size", "condition", "statement")


class Form(IntEnum):
    """What the edited code is to its surroundings. Of two on one text, the first is the outer."""

    INSERTION = 0  # a new statement
    STATEMENT = 1  # which is dropped
    CONDITION = 2
    EFFECT = 3  # an expression whose value is not used
    VALUE = 4


def on_one_line(code: str) -> str:
    return " ".join(filter(None, (line.strip(" \t\r") for line in code.split("\n"))))


def quoted(code: str) -> str:
    text = " ".join(code.encode("latin-1").decode(errors="replace").split())
    text = text.replace("__SIZE_MAX__", "SIZE_MAX")
    return f"`{text}`" if len(text) <= 2 * LONGEST_QUOTE else f"`{text[:LONGEST_QUOTE]} ...`"


@dataclass(frozen=True)
class Edit:
    source: Source
    site: tuple[int, int]  # the expression or statement that it changes
    form: Form
    part: tuple[int, int]  # the text within that site that it replaces
    replacement: str
    kind: str = field(compare=False)  # one of KINDS
    function: Function = field(compare=False)

    @property
    def line(self) -> int:
        return self.source.line_at(self.part[0])

    @property
    def column(self) -> int:
        return self.part[0] - self.source.text.rfind("\n", 0, self.part[0])

    @property
    def old(self) -> str:
        return on_one_line(self.source.code[slice(*self.site)])

    @property
    def new(self) -> str:
        code = self.source.code
        return on_one_line(code[self.site[0]:self.part[0]] + self.replacement
                           + code[self.part[1]:self.site[1]])

    @property
    def words(self) -> str:
        """Such as "with `a < b` in place of `a <= b`"."""
        if self.form == Form.STATEMENT:
            return f"without {quoted(self.old)}"
        if self.form == Form.INSERTION:
            return f"with {quoted(self.new)} added"
        old, new = self.old, self.new
        if len(old) > LONGEST_QUOTE and self.replacement:
            old, new = self.source.code[slice(*self.part)], self.replacement
        return f"with {quoted(new)} in place of {quoted(old)}"

    def applied(self) -> bytes:
        """The whole file with only this edit, and with every other line where it was."""
        text, (start, end) = self.source.text, self.site
        has_semicolon = self.source.code[end:].lstrip().startswith(";")
        new = {Form.INSERTION: f" {self.new}", Form.STATEMENT: "" if has_semicolon else ";"}.get(
            self.form, f"({self.new})")
        return (text[:start] + new + "\n" * text.count("\n", start, end) + text[end:]).encode(
            "latin-1")

"""A proof unit as Frama-C understood it, read from its own normalised listing."""
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from .ledger import Property

ANNOTATION = r"/\*@.*?\*/|/@.*?@/"
PIECE = re.compile(rf"""{ANNOTATION}|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\S""", re.S)
LOGIC = re.compile(
    r"(?:check |admit )?(?:lemma|axiom|axiomatic|logic|predicate|inductive|type|global|model"
    r"|volatile) "
)
ATTRIBUTE = re.compile(r"__attribute__\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)")


def words(text: str) -> set[str]:
    return set(re.findall(r"[A-Za-z_]\w*", text))


def squeeze(text: str) -> str:
    return " ".join(text.split())


def reachable(start: Iterable[str], step: Callable[[str], Iterable[str]]) -> set[str]:
    found: set[str] = set()
    waiting = list(start)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting.extend(step(name))
    return found


@dataclass
class Function:
    signature: str = ""
    contract: str = ""
    body: str = ""
    is_ghost: bool = False


@dataclass
class Program:
    functions: dict[str, Function] = field(default_factory=dict)
    logic: dict[str, str] = field(default_factory=dict)
    declarations: list[str] = field(default_factory=list)  # types and variables
    library: set[str] = field(default_factory=set)  # what a user's file takes from libc and from us
    properties: list[Property] = field(default_factory=list)
    statements: list[tuple[str, str]] = field(default_factory=list)  # those outside functions

    @property
    def lemmas(self) -> list[str]:
        return [name for kind, name in self.statements if kind.lower().endswith("lemma")]

    def callees(self, name: str) -> set[str]:
        """Every function that the body names, so also those that it calls through a pointer."""
        body = re.sub(r"(->|\.)\w+", "", self.functions[name].body)
        return words(body) & self.functions.keys()

    def annotations(self, name: str) -> str:
        """All of a function that a compiler does not read."""
        function = self.functions.get(name, Function())
        inner = [function.body] if function.is_ghost else re.findall(ANNOTATION, function.body)
        return " ".join([function.contract, *inner])

    def variables(self) -> list[str]:
        found = []
        for text in self.declarations:
            head = re.sub(r"\{.*\}|\[[^]]*\]", "", ATTRIBUTE.sub("", text).partition("=")[0])
            named = re.search(r"\(\*+ ?(\w+)\)|(\w+) *;?$", head)
            if named and not re.match(r"typedef\b|(struct|union|enum) \w+ *;", head):
                found.append(named[1] or named[2])
        return found

    def add_logic(self, text: str) -> None:
        named = re.search(r"(\w+) ?(?:<[\w ,]*> ?)?[({=:;]", text)
        name = named[1] if named else text
        self.logic[name] = f"{self.logic.get(name, '')}\n{text}".strip()

    def add_declaration(self, contract: str, head: str, body: str, is_ghost: bool) -> None:
        # A function's attributes are printed with its name, in parentheses.
        plain = re.sub(r"\( +(\w+)\) ?\(", r"\1(", ATTRIBUTE.sub("", head))
        named = re.match(r"(?!typedef\b)[^={\[]*?(\w+)\((?!\*)", plain)
        if named is None or re.match(r"[^(]*\(\*+ ?(const )?\w+[)\[]", plain):
            self.declarations.append(head)
            return
        function = self.functions.setdefault(named[1], Function())
        function.contract += contract
        function.is_ghost = is_ghost
        if body or not function.body:
            function.signature, function.body = head.rstrip("; "), body

    def read(self, listing: str, is_ghost: bool = False) -> None:
        contract = ""
        for head, body in top_level(listing):
            if not head.startswith(("/*@", "/@")):
                self.add_declaration(contract, squeeze(head), squeeze(body), is_ghost)
                contract = ""
                continue
            text = squeeze(head.partition("@")[2][:-2])
            if text.startswith("ghost "):
                self.read(text.removeprefix("ghost "), is_ghost=True)
            elif LOGIC.match(text):
                self.add_logic(text)
            else:
                contract = text


def top_level(listing: str) -> Iterator[tuple[str, str]]:
    """Each annotation and declaration, with the body if it defines a function."""
    start = body = None
    depth = 0
    previous = ""
    for piece in PIECE.finditer(listing):
        text = piece[0]
        if start is None and text.startswith(("/*", "/@")):
            if re.match(ANNOTATION, text, re.S):
                yield text, ""
            continue
        start = piece.start() if start is None else start
        if text == "{" and depth == 0 and previous.endswith((")", "*/")):
            if not re.match(r"(struct|union|enum)\b[^(]*$", ATTRIBUTE.sub(
                    "", listing[start:piece.start()])):
                body = piece.start()
        depth += {"{": 1, "}": -1}.get(text, 0)
        previous = text
        if depth == 0 and (text == ";" or body is not None):
            yield listing[start:body or piece.end()], listing[body:piece.end()] if body else ""
            start = body = None


def parse(listing: str) -> Program:
    program = Program()
    program.read(re.sub(r"(?m)^#.*", "", listing))  # libc's headers, and pragmas
    return program

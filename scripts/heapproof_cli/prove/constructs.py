"""Refuses C and ACSL that Frama-C accepts, but that WP reads otherwise than a compiler, or skips.

Each check yields the function concerned, if there is one, and a sentence.
"""
import re
from collections.abc import Iterator

from .hidden import Tokens
from .program import PIECE, Program, words
from .syntax import Node, ShippedSource, descendants, escaping_variables, place_of

Refusals = Iterator[tuple[str, str]]

# These promise the compiler nothing, and make no code run.
HARMLESS_ATTRIBUTES = set(
    "aligned always_inline cold deprecated fallthrough flatten format hot may_alias noinline "
    "nonstring packed section unused used visibility warn_unused_result".split())
HARMLESS_PRAGMAS = (["pack"], ["GCC", "diagnostic"], ["clang", "diagnostic"], ["GCC", "visibility"])
KEYWORDS = {
    "asm": "the prover cannot read assembly: put it in a function, and trust that",
    "restrict": "WP does not check what `restrict` promises the compiler",
    "setjmp": "WP does not see that setjmp returns twice",
    "sigsetjmp": "WP does not see that sigsetjmp returns twice",
}
MISTYPED = re.compile(r"/[*/][\s*/!]+@\s*(requires|ensures|assigns|terminates|assert|check|loop"
                      r"|lemma|predicate|logic|ghost|behavior|decreases|exits)\b.*;", re.S)


def attributes_at(tokens: list[str], start: int) -> Iterator[str]:
    depth = 0
    for before, token in zip(tokens[start:], tokens[start + 1:]):
        if depth == 2 and before in "(," and token not in "),":
            yield token.strip("_")
        depth += (token == "(") - (token == ")")
        if depth == 0:
            return


def refused_words(name: str, tokens: Tokens, functions: dict[str, Node]) -> Refusals:
    spans = [(function, place_of(node), place_of(node, "end"))
             for function, node in functions.items()]
    texts = [token for token, _ in tokens]
    for index, (token, line) in enumerate(tokens):
        reasons = []
        if token in ("__attribute__", "__attribute"):
            reasons = [f"the prover ignores the attribute `{attribute}`, and a compiler acts on it"
                       for attribute in attributes_at(texts, index)
                       if attribute not in HARMLESS_ATTRIBUTES]
        elif texts[index:index + 2] == ["#", "pragma"]:
            if not any(texts[index + 2:][:len(each)] == each for each in HARMLESS_PRAGMAS):
                reasons = ["the prover ignores this pragma, and a compiler may act on it"]
        elif token.strip("_") in KEYWORDS:
            reasons = [KEYWORDS[token.strip("_")]]
        for reason in reasons:
            yield next((function for function, begin, end in spans if begin.file == name
                        and begin.line <= line <= end.line), ""), f"{name}:{line}: {reason}"


def mistyped_annotations(name: str, text: str) -> Refusals:
    for piece in re.finditer(rf"//[^\n]*|{PIECE.pattern}", text, re.S):
        if MISTYPED.match(piece[0]):
            line = text.count("\n", 0, piece.start()) + 1
            yield "", (f"{name}:{line}: the prover skips this comment, because an annotation "
                       "starts with exactly /*@ or //@")


def unset_variables(source: ShippedSource) -> Refusals:
    """clang finds a read of an unset variable, but not through a pointer or in an aggregate."""
    for name, function in source.functions.items():
        escaping = escaping_variables(function)
        for node in descendants(function):
            if node.get("kind") == "VarDecl" and not {"init", "storageClass"} & node.keys() \
                    and (node["id"] in escaping or source.is_aggregate(node)):
                yield name, (f"{place_of(node)}: give {node['name']} an initial value, because WP "
                             "does not check that it is written before it is read")


def shared_unions(program: Program, proved: set[str]) -> Refusals:
    texts = [program.functions[name].body for name in proved]
    texts += [function.contract for name, function in program.functions.items()
              if name not in program.library]
    texts += [text for name, text in program.logic.items() if name not in program.library]
    named = set(re.findall(r"(?:\.|->)(\w+)", " ".join(texts + program.declarations)))
    for text in program.declarations:
        if union := re.match(r"union [^{=]*?(\w+) \{(.*)\}", text):
            if len(members := sorted(words(union[2]) & named)) > 1:
                yield "", (f"union {union[1]} is used through {' and '.join(members)}, and WP does "
                           "not see that a store to one member changes the others: use a struct")


def unchecked_clauses(program: Program, proved: set[str]) -> Refusals:
    def may_exit(name: str) -> bool:
        function = program.functions[name]
        return "noreturn" in function.signature.lower() or bool(re.search(
            r"\bexits (?!(\w+: )*\\false;)|\bnever_terminates: \\false;", function.contract))

    for name in sorted(proved):
        if re.search(r"\b(allocates|frees) (?!\\nothing;)", program.annotations(name)):
            yield name, f"WP does not check the `allocates` and `frees` clauses of {name}"
        if "exits" not in words(program.functions[name].contract):
            for callee in sorted(filter(may_exit, program.callees(name))):
                yield name, (f"{name} calls {callee}, after which WP proves anything: add `exits "
                             "\\false;` to prove that it never does, or else `exits \\true;`")

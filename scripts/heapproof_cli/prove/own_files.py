"""The proof of a user's own files, for which the command line stands in for a plan.toml."""
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ..builder.workspace import workspace
from ..c_text import without_comments
from ..errors import CannotRun
from ..paths import shown_path
from ..text import names_in_rule
from ..tools import output_of
from . import constructs, heap_user, hidden, wp
from .plan import AllowedWarning, Plan, Trusted, Unit
from .pointers import punned_pointers, types_behind_void
from .program import Program, reachable, words
from .proof import Proof
from .runner import Configuration
from .syntax import Node, ShippedSource, place_of
from .tree import Tree
from .wp import Task

FOLDER = "yours"
UNIT = "proofs/yours.c"
PUBLIC = "allocator/include"
COMMON = "proofs/common"


@dataclass(frozen=True)
class Request:
    files: list[Path]
    includes: list[Path]
    defines: list[str]  # NAME or NAME=VALUE
    undefines: list[str]
    trusted: list[str]


def files_read(home: Path, request: Request) -> set[Path]:
    """Without the system's headers: the prover has its own."""
    flags = [f"-I{folder.absolute()}" for folder in [*request.includes, home / PUBLIC]]
    flags += [f"-D{macro}" for macro in request.defines]
    found = set()
    for file in request.files:
        if not file.is_file():
            raise CannotRun(f"{file}: no such file")
        if file.suffix not in (".c", ".h"):
            raise CannotRun(f"{file}: only C can be proved, in files that end in .c or .h")
        for view in ("-U__FRAMAC__", "-D__FRAMAC__"):
            rule = output_of("gcc", "-MM", "-MG", "-MT", "x", *flags, view, file.absolute())
            found |= {Path(os.path.abspath(name)) for name in names_in_rule(rule)}
    return {path for path in found if path.is_file()}


class OwnTree(Tree):
    """The user's files keep their places relative to each other, so their #includes still work."""

    def __init__(self, home: Path, request: Request, top: Path) -> None:
        self.home, self.top, self.replaced = home, top, {}
        read = files_read(home, request)
        self.uses_heap = any(path.samefile(home / PUBLIC / "heapproof/heap.h") for path in read)
        own = {path for path in read if not path.is_relative_to(home / PUBLIC)}
        folders = [os.path.abspath(folder)
                   for folder in [*(path.parent for path in own), *request.includes]]
        self.root = Path(os.path.commonpath(folders))
        self.origins = {part: home / part for part in (PUBLIC, COMMON, heap_user.FOLDER)}
        for part, origin in self.origins.items():
            self.copy(origin, top / part)
        self.own = {self.name_of(path): path for path in own}
        for name, path in self.own.items():
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, top / name)

    def name_of(self, path: Path) -> str:
        name = str(FOLDER / Path(os.path.abspath(path)).relative_to(self.root))
        if re.search(r'["\\\n\t]', name):
            raise CannotRun(f"{path}: the prover cannot read a name with a quote, a backslash, "
                            "a tab or a new line")
        return name

    def shown(self, text: str) -> str:
        names = "|".join(map(re.escape, sorted(self.own, key=len, reverse=True)))

        def original(match: re.Match[str]) -> str:
            return shown_path(self.own.get(match[1], self.home / match[1]))

        text = re.sub(r"(?:proofs/\.\./|\./)(?=yours/)", "", text).replace(UNIT, "your files")
        return re.sub(rf"(?<![\w/])({names}|(?:allocator|proofs)/[\w/-]*\.\w+)", original, text)

    def edited(self) -> list[str]:
        return []


class OwnProof(Proof):
    tree: OwnTree

    def __init__(self, tree: OwnTree, request: Request, configuration: Configuration,
                 use_cache: bool) -> None:
        self.request = request
        self.refusals: list[str] = []
        super().__init__(tree, configuration, use_cache)

    def read_plan(self) -> Plan:
        request, tree = self.request, self.tree
        code = "\n".join(without_comments(tree.read(name)) for name in tree.own)
        defined = re.findall(r"^\s*#\s*define\s+(\w+)", code, re.M)
        named = [macro.partition("=")[0] for macro in request.defines + request.undefines]
        return Plan(
            ships=[UNIT], unit=[Unit(FOLDER, UNIT, "Typed+cast" if tree.uses_heap else "Typed")],
            include=[*map(tree.name_of, request.includes), PUBLIC, "."],
            switches=sorted({"__cplusplus", *named, *defined,
                             *(heap_user.SWITCHES if tree.uses_heap else ())}),
            trusted=[Trusted("Named with --trust.", request.trusted)] * bool(request.trusted),
            warning=[AllowedWarning("Missing assigns clause", "WP then takes the function or loop "
                                    "to change everything, which is sound.", ["*"]),
                     AllowedWarning("Missing terminates clause", "The function must then end, "
                                    "which is proved unless it is trusted.", ["*"]),
                     *(AllowedWarning(f"nor explicit {clauses} for function", "A function of libc, "
                                      "or a trusted one, is taken to end.", ["*"])
                       for clauses in ("terminates", "exits", "exits and terminates"))])

    def parse(self, source: str) -> Program:
        names = list(dict.fromkeys(map(self.tree.name_of, self.request.files)))
        text = "".join(f'#include "{name}"\n' for name in names)
        macros = "".join("#define {} {}\n".format(*(macro.split("=", 1) + ["1"]))
                         for macro in self.request.defines)
        self.refusals += self.differences_alone(names, macros)
        ours: set[str] = set()
        if self.tree.uses_heap:
            ours, refusals = heap_user.prepare(self.runner, UNIT, macros, text)
            self.refusals += refusals
        else:
            (self.tree.top / UNIT).write_text(macros + text)
        own = self.listing(source)
        whole = self.parse_with_masks(own)
        libc = {*whole.functions, *whole.logic} - {*own.functions, *own.logic}
        whole.library = libc | ours
        called = {callee for name in own.functions for callee in whole.callees(name)}
        if used := sorted(called & libc):
            self.plan.trusted.append(Trusted("Frama-C's contracts and axioms for libc.", used))
        if self.tree.uses_heap:
            self.refusals += heap_user.refusals_in_listing(own, whole.library)
        elif len(types_behind_void(ShippedSource(self.runner, source), whole)) == 1:
            self.plan.unit[0] = replace(self.plan.unit[0], model="Typed+cast")
            self.plan.warning.extend(
                AllowedWarning(f"({side}: sint8*)", "Each void * stands for one type.", ["*"])
                for side in ("source", "target"))
        if any(each.kind == "from clause" and each.function in own.functions.keys() - ours
               for each in own.properties):
            self.plan.trusted.append(Trusted("WP neither checks nor uses \\from."))
        self.variables = own.variables()
        return whole

    @property
    def keeping_unused(self) -> list[str]:
        """Later versions drop a static function that has neither a caller nor a contract."""
        return ["-keep-unused-functions=all"] * (self.runner.release >= 31)

    def listing(self, source: str, *options: str) -> Program:
        return super().listing(source, *options, *self.keeping_unused)

    def parse_with_masks(self, own: Program) -> Program:
        texts = [each.contract + each.body for each in own.functions.values()]
        if re.search(r" &=? ", " ".join([*texts, *own.logic.values()])):
            with open(self.tree.top / UNIT, "a") as unit:
                unit.write(f'#include "{COMMON}/masks.h"\n')
            self.plan.trusted.append(Trusted(f"The rules for & in {COMMON}/masks.h."))
        whole = super().parse(UNIT)
        whole.statements = own.statements
        return whole

    def differences_alone(self, names: list[str], macros: str) -> Iterator[str]:
        """The files are proved as one, and compiled one by one."""
        def view(included: list[str]) -> dict[str, hidden.Tokens]:
            (self.tree.top / UNIT).write_text(
                macros + "".join(f'#include "{name}"\n' for name in included))
            return hidden.preprocess(self.runner, UNIT)

        sources = [name for name in names[1:] if name.endswith(".c")]
        together = view(names) if sources else {}
        for alone in (view([name]) for name in sources):
            # A header without a guard is there several times.
            last = {name: together.get(name, [])[-len(tokens):] if tokens else []
                    for name, tokens in alone.items()}
            for difference in hidden.differences(alone, [last]):
                yield f"{difference}, because a macro of an earlier file reaches it"

    def refused_constructs(self, sources: list[ShippedSource], files: dict[str, hidden.Tokens],
                           functions: dict[str, Node]) -> constructs.Refusals:
        yield from super().refused_constructs(sources, files, functions)
        if not self.tree.uses_heap:  # which has a stricter rule
            yield from punned_pointers(sources[0], self.programs[UNIT])
        homes: dict[str, str] = {}
        for _, node in sources[0].own_declarations():
            place = place_of(node)
            if node.get("storageClass") == "static" and place.file.endswith(".c") \
                    and homes.setdefault(node["name"], place.file) != place.file:
                yield "", f"{place}: two files have a static {node['name']}, which would be one"

    def assign_tasks(self) -> dict[str, Task]:
        program = self.programs[UNIT]
        tasks = super().assign_tasks()
        if not tasks:
            raise CannotRun(f"{self.request.files[0]}: there is no function to prove")
        specified = {name for name in tasks if tasks[name].lemmas
                     or program.functions[name].contract}
        # Ghost code that did not end would hide the run-time errors after it.
        with_ghosts = {name for name in tasks if "ghost" in words(program.annotations(name))}
        must_end = reachable((specified | with_ghosts) & program.functions.keys(), program.callees)
        # WP would assume that no pointer leads to a variable whose address this function does not
        # take. It warns of each one that is left, and only the heap's counts are out of reach.
        options = (*(f"-wp-alias-vars={name}" for name in self.variables
                     if name != heap_user.MODEL),
                   *["-wp-no-warn-memory-model"] * self.tree.uses_heap, *self.keeping_unused)
        return {name: replace(task, has_contract=name in specified,
                              starts_program=name == "main" and self.has_precondition(name),
                              must_end=name in must_end, options=options)
                for name, task in tasks.items()}

    def has_precondition(self, name: str) -> bool:
        return any(each.function == name and each.kind == "precondition"
                   for each in self.programs[UNIT].properties)

    def smoke_task(self, task: Task, in_full: bool) -> Task | None:
        if in_full or not self.has_precondition(task.name):
            return super().smoke_task(task, in_full)
        return replace(task, smokes_only_preconditions=True, options=(
            *task.options, *wp.without_other_smoke_tests(self.runner.release)))

    def problems_of_contracts(self) -> Iterator[str]:
        """A contract needs no `terminates`, which is proved anyway, and no `assigns`."""
        yield from self.refusals
        for name in self.tasks.keys() & self.programs[UNIT].functions.keys():
            contract = self.programs[UNIT].functions[name].contract
            if re.search(r"\bterminates (?!(\w+: )*\\true;)", contract):
                yield f"the contract of {name} lets it run for ever"


@contextmanager
def open_own_proof(home: Path, request: Request, configuration: Configuration,
                   use_cache: bool = True) -> Iterator[Proof]:
    with workspace() as top:
        yield OwnProof(OwnTree(home, request, top.resolve()), request, configuration, use_cache)

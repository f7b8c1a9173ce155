"""The plan.toml files: what is proved, in which memory model, and what is trusted instead."""
import tomllib
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from ..errors import CannotRun

PLANS = "proofs/**/plan.toml"


@dataclass(frozen=True)
class Unit:
    name: str
    source: str
    model: str = "Typed"
    functions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Trusted:
    reason: str
    functions: list[str] = field(default_factory=list)
    pointer_calls: list[str] = field(default_factory=list)
    digest: str = ""


@dataclass(frozen=True)
class AllowedWarning:
    text: str
    reason: str
    functions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Accessor:
    type: str
    functions: list[str]
    field: str = ""


@dataclass(frozen=True)
class Ghost:
    variables: list[str]
    functions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Lock:
    types: list[str]
    constant: list[str] = field(default_factory=list)
    unlocked: list[str] = field(default_factory=list)
    own_block: str = ""
    on_own_block: list[str] = field(default_factory=list)
    own_members: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Bound:
    function: str
    exceptions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    ships: list[str] = field(default_factory=list)
    unit: list[Unit] = field(default_factory=list)
    include: list[str] = field(default_factory=list)
    switches: list[str] = field(default_factory=list)
    trusted: list[Trusted] = field(default_factory=list)
    warning: list[AllowedWarning] = field(default_factory=list)
    accessor: list[Accessor] = field(default_factory=list)
    ghost: list[Ghost] = field(default_factory=list)
    lock: list[Lock] = field(default_factory=list)
    bound: list[Bound] = field(default_factory=list)

    @property
    def trusted_functions(self) -> set[str]:
        return {name for entry in self.trusted for name in entry.functions}

    @property
    def pointer_callers(self) -> set[str]:
        return {name for entry in self.trusted for name in entry.pointer_calls}

    @property
    def named_functions(self) -> set[str]:
        lists = [unit.functions for unit in self.unit]
        lists += [entry.functions for entry in self.warning]
        lists += [entry.functions for entry in self.accessor]
        lists += [entry.functions for entry in self.ghost]
        lists += [entry.unlocked + entry.on_own_block for entry in self.lock]
        lists += [[entry.function, *entry.exceptions] for entry in self.bound]
        return self.trusted_functions.union(self.pointer_callers, *lists) - {"*"}

    def allows(self, warning: str, function: str | None) -> bool:
        """An entry without functions covers only what Frama-C says while it parses."""
        return any(
            entry.text in warning
            and (bool({function, "*"} & set(entry.functions)) if function else not entry.functions)
            for entry in self.warning
        )

    def assumptions(self) -> list[str]:
        listed = [(entry.functions + entry.pointer_calls, entry.reason) for entry in self.trusted]
        listed += [(entry.functions, f'warning "{entry.text}": {entry.reason}')
                   for entry in self.warning]
        return [(", ".join(names) + ": " if names else "") + " ".join(reason.split())
                for names, reason in listed]


Table = TypeVar("Table")


def read_value(kind: Any, value: object, where: str) -> object:
    if get_origin(kind) is list:
        if not isinstance(value, list):
            raise ValueError(f"{where} must be a list")
        return [read_value(get_args(kind)[0], item, where) for item in value]
    if kind is not str:
        return read_table(kind, value, f"[[{where}]]")
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{where} must be text that is not empty")
    return value


def read_table(kind: type[Table], table: object, where: str) -> Table:
    """A misspelt key must not switch a check off, so unknown keys are errors."""
    if not isinstance(table, dict):
        raise ValueError(f"{where} must be a table")
    known = {entry.name: entry for entry in fields(kind)}
    if unknown := sorted(table.keys() - known.keys()):
        raise ValueError(f"{where} has the unknown key {unknown[0]}")
    for name, entry in known.items():
        if name not in table and entry.default is MISSING and entry.default_factory is MISSING:
            raise ValueError(f"{where} lacks the key {name}")
    return kind(**{key: read_value(known[key].type, value, key) for key, value in table.items()})


def load(path: Path, shown_as: str) -> Plan:
    try:
        return read_table(Plan, tomllib.loads(path.read_text("utf-8")), "the plan")
    except (ValueError, FileNotFoundError) as error:
        raise CannotRun(f"{shown_as}: {error}") from None


def joined(plans: list[Plan]) -> Plan:
    return Plan(**{entry.name: [item for plan in plans for item in getattr(plan, entry.name)]
                   for entry in fields(Plan)})

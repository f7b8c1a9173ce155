"""A few plain calls through an adapter that heapproof wrote. If even those fail, the fault is as
likely to be in the adapter as in the allocator, so it must not become a finding."""
from typing import Any

from ..builder.programs import Built
from ..harness_tool import ToolRun

SIZES = (24, 9, 40, 12, 1, 60)
BLOCKS = [f"b{number} = malloc {size}" for number, size in enumerate(SIZES)]
TRACES = {
    "first": ["a = malloc 24", "free a"],
    "again": ["repeat", "a = malloc 24", "free a"],
    "several": [*BLOCKS, "free b1", "free b3", "c = malloc 40", "d = malloc 9", "free b0",
                "e = malloc 60", "f = malloc 24", "free-all", "reset", "g = malloc 24"],
}
NO_BLOCK = "it grants no block"


def records_of(build: Built, *names: str) -> list[Any]:
    programs = build.variants[0]
    files = [programs.folder / f"{name}.txt" for name in names]
    for file, name in zip(files, names):
        file.write_text("\n".join(TRACES[name]) + "\n")
    return ToolRun(programs, ["replay", "findings"], files).records()


def grants_a_block(build: Built) -> bool:
    return bool(records_of(build, "first")[0]["blocks"])


def objection(build: Built, is_by_name: bool) -> str | None:
    """Where the names leave no doubt of the roles, only a failure of the first calls counts."""
    first, again, several = records_of(build, *TRACES)
    for record in (first, again, several):
        for finding in (finding for finding in record["findings"] if finding["counts"]):
            text = f"{finding['headline']}: {finding['remark']}"
            if finding["kind"] == "misaligned":
                if not build.target.options.align:
                    return f"what alignment it promises ({text}): state that with --align N"
            elif record is again and finding["kind"] == "lost-memory":
                return f"whether its free or reset is meant to give anything back ({text})"
            elif record is first or not is_by_name:
                return f"whether it is called in the right way, since {text}"
    return None if first["blocks"] else f"how to set it up, since {NO_BLOCK}"

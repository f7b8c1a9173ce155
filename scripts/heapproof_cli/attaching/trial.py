"""A few plain calls through an adapter that heapproof wrote. Each trial tells the adapter's reading
from another one. What that other reading would explain must not become a finding."""
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from ..builder.programs import Built
from ..harness_tool import ToolRun
from ..tables import RULES
from ..target import names
from ..target.calls import Call
from .adapter import SMALLEST_POOL
from .reading import Reading

SIZES = (24, 9, 40, 12, 1, 60)
BLOCKS = [f"b{number} = malloc {size}" for number, size in enumerate(SIZES)]
FIRST = ["a = malloc 24", "free a"]
SEVERAL = [*BLOCKS, "free b1", "free b3", "c = malloc 40", "d = malloc 9", "free b0",
           "e = malloc 60", "f = malloc 24", "free-all", "reset", "g = malloc 24"]
FILLING = [f"exhaust {size}" for size in (1000, 120, 60, 24, 8)]
GROWING_SIZES = (8, 100, 110, 120, 300, 1000, 3000, 10000)
GROWING_ALIGNMENTS = (4, 16, 256, 1 << 13)
BAD_POOLS = {
    "small": [f"pool {size}" for size in (16, 64, 192, 1024, 4096)],
    "misaligned": [f"pool 0 offset {offset}" for offset in (1, 4, 8, 16)],
}
NULL_PAGE = 4096
NO_BLOCK = "it grants no block"


class Trial:
    def __init__(self, build: Built) -> None:
        self.build = build

    def run(self, *traces: list[str]) -> list[Any]:
        """A record for each trace, with its first finding as `failure`."""
        run = ToolRun(self.build.variants[0], ["replay", "steps"], map("\n".join, traces))
        return [
            record | {"failure": next((each for each in record["findings"] if each["counts"]), {})}
            for record in run.records()]

    def grants_a_block(self) -> bool:
        return bool(self.run(FIRST)[0]["blocks"])

    def of_plain_calls(self, reading: Reading) -> Iterator[str]:
        """Where the names leave no doubt of the roles, only a failure of the first calls counts."""
        first, again, several = self.run(FIRST, ["repeat", *FIRST], SEVERAL)
        for record in (first, again, several):
            for finding in (finding for finding in record["findings"] if finding["counts"]):
                text = text_of(finding)
                if finding["kind"] == "misaligned":
                    is_asked_for = reading.calls["malloc"].function.is_resource
                    if not (self.build.target.options.align or is_asked_for):
                        yield f"what alignment it promises ({text}): state that with --align N"
                elif record is again and finding["kind"] == "lost-memory":
                    yield f"whether its free or reset is meant to give anything back ({text})"
                elif any(step["op"] == "refused" for step in finding["steps"]):
                    continue  # every call worked until the system said no
                elif record is first or not reading.is_by_name:
                    yield f"whether it is called in the right way, since {text}"
        if not first["blocks"]:
            yield f"how to set it up, since {NO_BLOCK}"

    def of_the_free(self, free: Call) -> Iterator[str]:
        """A release to a mark works as a free does, as long as the newest block goes first."""
        words = {word for text in (free.function.full_name, *(p.name for p in free.parameters))
                 for word in names.words_in(text)}
        if free.strength == names.VERBS["free"]["free"] and not words & names.ARENA_WORDS:
            return
        more = ["c = malloc 24", "d = malloc 24", "e = malloc 60"]
        in_order, out_of_order = self.run([*BLOCKS[:3], "free b2", "free b1", *more],
                                          [*BLOCKS[:3], "free b0", *more])
        if out_of_order["failure"] and not in_order["failure"]:
            yield (f"whether {free.function.full_name} frees one block or all that follow it: "
                   "bind it as target_rewind, or give --stack-order")

    def of_a_full_pool(self, reading: Reading) -> Iterator[str]:
        """The choice makes init hear of 3/4 of the pool, of 1/16, or of 1/1024."""
        whole, most, *parts = self.run(*([f"pool {SMALLEST_POOL}", f"choice {choice}", *FILLING]
                                         for choice in range(4)))
        checker = reading.calls.get("check")
        if checker and whole["failure"].get("rule") == "checker" and (
                "check" in names.words_in(checker.function.name)):
            yield f"whether {checker.function.full_name} checks the heap or asks for room"
        if most["failure"].get("kind") == "out-of-bounds" and any(
                part["blocks"] and not part["failure"] for part in parts):
            yield "whether its init takes the pool's size in bytes or in larger units"

    def of_the_sizes(self, reading: Reading) -> Iterator[str]:
        malloc = reading.calls["malloc"].function.full_name
        records = self.run(*([f"a = malloc {size}", f"b = malloc {size}"]
                             for size in GROWING_SIZES))
        gaps = [distance_in(record) for record in records]
        # Each of these sizes is 10 more than the one before it.
        if all(abs(later) >= abs(earlier) + 20 > 220 for earlier, later in pairwise(gaps[1:4])):
            yield f"whether {malloc} takes a size in bytes or in larger units"
        has_item_size = any(call.takes("BLOCK_SIZE") for call in reading.calls.values())
        failures = [(record["failure"], gap) for record, gap in zip(records, gaps)
                    if record["failure"] or record["blocks"]]
        if not gaps[0] or records[0]["failure"] or (reading.is_libc_like and not has_item_size):
            return
        failure, gap = failures[-1]
        if failure and (is_a_stop(failure) or gap == gaps[0]
                        or (gaps[0] < 0 and failure["rule"] == "block-outside")):
            yield (f"how large a size {malloc} takes ({text_of(failure)}): "
                   "state that with --sizes MIN..MAX")

    def of_the_alignments(self, reading: Reading) -> Iterator[str]:
        """Only libc's functions and a memory_resource are known to take any."""
        memalign = reading.calls["memalign"].function
        if reading.is_libc_like or memalign.is_resource:
            return
        small, *larger = (record["failure"] for record in self.run(
            *([f"a = memalign {alignment} 8"] for alignment in GROWING_ALIGNMENTS)))
        for failure in larger:
            if failure and not small and is_a_stop(failure):
                yield (f"how large an alignment {memalign.full_name} takes ({text_of(failure)}): "
                       "have target_memalign return NULL for the others")

    def objection(self, reading: Reading) -> str | None:
        trials = [self.of_plain_calls(reading), self.of_a_full_pool(reading),
                  self.of_the_sizes(reading)]
        trials += [self.of_the_free(reading.calls["free"])] if "free" in reading.calls else []
        trials += [self.of_the_alignments(reading)] if "memalign" in reading.calls else []
        return next((doubt for trial in trials for doubt in trial), None)

    def is_checked_by_init(self, pools: list[str]) -> bool:
        """Whether init looks at such pools, or can take them. Otherwise it has a precondition."""
        records = self.run(*([pool, *SEVERAL] for pool in pools))
        failures = [record["failure"] for record in records if record["failure"]]
        if any(is_a_stop(each) or each["kind"] == "misaligned" for each in failures):
            return False
        # An init that goes through a NULL of its own has noticed that the pool will not do.
        notices = any(each["call"] == 0 and each["rule"] == "crash" and each["bad"][0] < NULL_PAGE
                      for each in failures)
        return notices or not failures or any(each["cut_short"] == "declined" for each in records)

    def pools_to_offer(self) -> frozenset[str]:
        return frozenset(sort for sort, pools in BAD_POOLS.items()
                         if self.is_checked_by_init(pools))


def is_a_stop(finding: dict[str, Any]) -> bool:
    return "STOPS" in RULES[finding["rule"]].traits


def text_of(finding: dict[str, Any]) -> str:
    return f"{finding['headline']}: {finding['remark']}"


def distance_in(record: dict[str, Any]) -> int:
    """From the first block to the second, or 0 if there are not two."""
    blocks = [step["address"] for step in record["steps"] if step["op"] == "malloc"]
    return int(blocks[1] - blocks[0]) if len(blocks) == 2 and all(blocks) else 0

"""Ordinary loops with varied sizes, on which two versions of an allocator are compared."""
from dataclasses import dataclass, replace

FILL = "{n} times: small += malloc {small}"
FILL_WITH_LARGE = "{few} times: large += malloc {large}"
CHURN = "{passes} times: free any of small; small += "
HOLES = (FILL + "; kept += malloc {small}", "free all of small")
# Each shape is a few lines of a trace.
SHAPES = {
    "filling": (FILL,),
    "random churn": (FILL, CHURN + "malloc {small}"),
    "larger blocks after the oldest": (FILL, "free all of small", FILL_WITH_LARGE),
    "larger blocks after the newest": (FILL, "{n} times: free newest of small", FILL_WITH_LARGE),
    "a queue": (FILL, "{passes} times: free oldest of small; small += malloc {small}"),
    "smaller blocks after large ones": (FILL_WITH_LARGE + "; kept += malloc {small}",
                                        "free all of large", FILL),
    "scattered frees": (FILL, "{n} times: free any of small", FILL_WITH_LARGE),
    "thinning": (FILL, "free every 2 of small", FILL),
    "holes": (*HOLES, "{n} times: large += malloc {double}"),
    "churn among holes": (FILL_WITH_LARGE, *HOLES,
                          "{passes} times: free any of large; large += malloc {large}"),
    "waves": ("{waves} times {{\n" + FILL + "\nfree all of small\n}}",),
    "draining amid churn": ("{few} times: work += malloc {small}; kept += malloc {small}", FILL,
                            "32 times {{\n{part} times: free newest of small\nfree all of work\n"
                            "{few} times: work += malloc {small}\n}}"),
    "short lives": (FILL, "{passes} times: brief += malloc {small}; free oldest of brief"),
    "growing blocks": (FILL, "{passes} times: realloc any of small {double}"),
    "shrinking blocks": (FILL_WITH_LARGE + "; realloc newest of large {small}", FILL),
    "zeroed blocks": (FILL, CHURN + "calloc 1 {small}"),
    "aligned blocks": (FILL, CHURN + "memalign {alignment} {small}"),
}
FILLING_SHAPES = list(SHAPES)[:4]
LARGE_SHAPES, LARGE_HEAP = ("random churn", "scattered frees", "thinning"), 16
LEAST_SIZES = (8, 32, 128, 1 << 10, 8 << 10, 64 << 10)
SPREAD = 8  # from the least size to the most, and from small blocks to large ones
MOST_BYTES = 32 << 20
ROOM = 8  # in a pool that is not meant to fill, times the payload


def power_of_two_above(number: int) -> int:
    return 1 << (number - 1).bit_length()


@dataclass(frozen=True)
class Workload:
    shape: str
    lines: tuple[str, ...]
    least: int  # of the small sizes
    blocks: int
    passes: int = 2  # of churn, for each block
    choice: int = 0  # which sizes are drawn
    pool: int = 0  # if it is meant to fill

    @property
    def payload(self) -> int:
        return self.blocks * self.least * (1 + SPREAD) // 2

    @property
    def name(self) -> str:
        return f"{self.shape} of {self.least:,} to {self.least * SPREAD:,} bytes"

    def scaled(self, factor: float) -> "Workload":
        return replace(self, blocks=max(1, round(self.blocks * factor)))

    def text(self, *settings: str) -> str:
        sizes = {name: f"{self.least * factor}..{self.least * SPREAD * factor}"
                 for name, factor in (("small", 1), ("double", 2), ("large", SPREAD))}
        lines = (line.format(n=self.blocks, few=1 + self.blocks // SPREAD, waves=self.passes,
                             part=1 + self.blocks // 32,
                             passes=self.passes * self.blocks, **sizes,
                             alignment=max(64, power_of_two_above(self.least)))
                 for line in self.lines)
        pool = self.pool or power_of_two_above(ROOM * self.payload + (64 << 10))
        return "\n".join(["costs", f"pool {pool}", f"choice {self.choice}", *settings, *lines,
                          "free-all\n"])


def typical_workload(blocks: int) -> Workload:
    return Workload("random churn", SHAPES["random churn"], LEAST_SIZES[1], blocks)


def roomy_workloads(blocks: int) -> list[Workload]:
    """A list of pages or chunks is long only in a large heap."""
    counts = [(shape, least, blocks) for shape in SHAPES for least in LEAST_SIZES]
    counts += [(shape, least, LARGE_HEAP * blocks)
               for shape in LARGE_SHAPES for least in LEAST_SIZES[:3]]
    return [Workload(shape, SHAPES[shape], least, min(count, MOST_BYTES // (least * SPREAD)))
            for shape, least, count in counts]


def large_workloads(blocks: int) -> list[Workload]:
    """The search for the worst case seldom affords a heap of their size."""
    return [Workload(shape, lines, LEAST_SIZES[3], blocks) for shape, lines in SHAPES.items()]


def filling_workloads(blocks: int) -> list[Workload]:
    """A pool holds a quarter of the blocks, or up to half."""
    workloads = [Workload(shape, SHAPES[shape], least, blocks)
                 for shape in FILLING_SHAPES for least in LEAST_SIZES[:-1:2]]
    return [replace(each, pool=power_of_two_above(each.payload // 4)) for each in workloads]

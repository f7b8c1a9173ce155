"""A target without checks or sanitizers, linked with the program that measures it."""
import re
from contextlib import contextmanager
from typing import Iterator

from ..paths import SIMULATED
from ..tables import SIMULATED_CALLS
from ..target.objects import read_contents
from ..target.target import Target
from .harness import Harness
from .programs import Programs, compile_all, link_all
from .recipe import Recipe, Variant
from .workspace import workspace

# The rest of libc stays built in, so that a small memcpy is inlined as in the user's own build.
ALLOCATION_CALLS = ("malloc", "calloc", "realloc", "free", "memalign", "aligned_alloc", "valloc")
# They are part of what is timed.
LEFT_TO_LIBC = re.compile(r"mem(cpy|move|set)|(pthread_(mutex|rwlock|spin)|mtx)_\w+")


def metering_list(harness: Harness) -> str:
    """The simulated calls, of which each goes through the meter's wrapper if it has one."""
    meter = read_contents({harness.objects("meter")[-1]: "the meter"}, harness.bits)
    lines = ["heapproof_grow metered_grow"]
    for name, row in SIMULATED_CALLS.items():
        is_metered = f"simulated_metered_{row.simulated}" in meter.functions
        if not LEFT_TO_LIBC.fullmatch(name):
            lines.append(f"{name} {'metered_' if is_metered else ''}{row.simulated}")
    return "\n".join(lines) + "\n"


@contextmanager
def built_optimised(target: Target) -> Iterator[Programs]:
    """The meter takes the place of the tool."""
    flags = ["-DHEAPPROOF_UNCHECKED", *(f"-fno-builtin-{name}" for name in ALLOCATION_CALLS)]
    flags += target.timing_flags
    variant = Variant("optimised", sanitizers=None, flags=tuple(flags), is_checked=False)
    harness = Harness(target.bits)
    with workspace() as folder:
        simulated = folder / SIMULATED.name
        programs = Programs.of(folder, Recipe(
            target, variant, "meter", compile_flags=("-O2",), simulated=simulated))
        compile_all([programs], harness)
        simulated.write_text(metering_list(harness))
        link_all([programs], harness)
        yield programs

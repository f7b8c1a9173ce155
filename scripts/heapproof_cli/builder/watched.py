"""A build whose every load, store, branch and call is seen by fuzz/programs/triage/watch.c."""
import shutil
from dataclasses import replace

from ..tables import SIMULATED_CALLS
from .harness import Harness
from .programs import Programs, compile_all, link

# Without the optimiser every variable is in memory, so a value can be followed from line to line.
WATCHING = (
    "-O0", "-finstrument-functions", "-U_FORTIFY_SOURCE",
    "-fsanitize-coverage=edge,no-prune,trace-pc,trace-loads,trace-stores",
    "-fsanitize=unsigned-integer-overflow,implicit-integer-truncation",
)
HOOKS = {
    "__sanitizer_cov_trace_pc": "branch",
    "__cyg_profile_func_enter": "enter",
    "__cyg_profile_func_exit": "return",
    "__ubsan_handle_implicit_conversion": "conversion",
} | {f"__ubsan_handle_{name}_overflow": name for name in ("add", "sub", "mul", "negate")}
COPIES = ("memcpy", "memmove", "memset")


def can_be_watched(programs: Programs) -> bool:
    target = programs.target
    return not (target.library or target.rust or programs.variant.has_threads
                or programs.recipes["tool"].own_compiler)


def watched_calls() -> str:
    """simulated.txt, with the hooks in it."""
    names = {name: f"watched_{row.simulated}" if row.simulated in COPIES else row.simulated
             for name, row in SIMULATED_CALLS.items()}
    names |= {name: f"watched_{hook}" for name, hook in HOOKS.items()}
    return "".join(f"{name} {simulated}\n" for name, simulated in names.items())


def build_watched(programs: Programs) -> Programs:
    """Another tool for the same target and binding."""
    folder, variant = programs.folder / "watched", programs.variant
    recipe = replace(
        programs.recipes["tool"], variant=replace(variant, flags=(*variant.flags, *WATCHING)),
        compile_flags=(), link_flags=(), simulated=folder / "simulated.txt")
    watched = replace(programs, folder=folder, recipes={"tool": recipe})
    harness = Harness(programs.target.bits)
    compile_all([watched], harness)
    (folder / "simulated.txt").write_text(watched_calls())
    for binding in programs.folder.glob("*.o"):
        shutil.copyfile(binding, folder / binding.name)
    link(watched, "tool", harness)
    return watched

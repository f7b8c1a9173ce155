"""A build whose branches and stores are seen by fuzz/programs/triage/watch.c."""
import shutil
from dataclasses import replace

from ..tables import SIMULATED_CALLS
from ..target.target import Target
from .harness import Harness
from .programs import Programs, compile_all, link
from .rust import coverage_flags

# Without the optimiser every line keeps its own code, and thousands of edits compile quickly.
WATCHING = ("-O0", "-U_FORTIFY_SOURCE", "-fsanitize-coverage=edge,no-prune,trace-pc,trace-stores")
WATCHING_RUST = coverage_flags("trace-pc", "trace-stores", "prune-blocks=0")
UNDEFINED = ("add_overflow sub_overflow mul_overflow negate_overflow divrem_overflow "
             "shift_out_of_bounds invalid_builtin load_invalid_value nonnull_arg").split()
HOOKS = {
    "__sanitizer_cov_trace_pc": "branch",
    "__ubsan_handle_type_mismatch_v1": "misaligned",
    "__ubsan_handle_out_of_bounds": "index",
} | {f"__ubsan_handle_{name}": "undefined" for name in UNDEFINED}
HOOKS |= {f"__sanitizer_cov_store{size}": f"store{size}" for size in (1, 2, 4, 8, 16)}
COPIES = ("memcpy", "memmove", "memset")


def watched_calls() -> str:
    """simulated.txt, with the hooks in it."""
    names = {name: f"watched_{row.simulated}" if row.simulated in COPIES else row.simulated
             for name, row in SIMULATED_CALLS.items()}
    names |= {name: f"watched_{hook}" for name, hook in HOOKS.items()}
    return "".join(f"{name} {simulated}\n" for name, simulated in names.items())


def build_watched(programs: Programs, target: Target, *more_flags: str) -> Programs:
    """Another tool with the same binding. A pause counts accesses, so a build for threads keeps
    its code, and shows only its branches."""
    folder, variant = programs.folder / "watched", programs.variant
    recipe = replace(programs.recipes["tool"], target=target, compile_flags=(), link_flags=(),
                     simulated=folder / "simulated.txt")
    if not variant.has_threads:
        flags = (*variant.flags, *WATCHING, *more_flags)
        recipe = replace(recipe, variant=replace(variant, flags=flags),
                         instrumenting_rust=WATCHING_RUST)
    watched = replace(programs, folder=folder, recipes={"tool": recipe})
    harness = Harness(target.bits)
    compile_all([watched], harness)
    (folder / "simulated.txt").write_text(watched_calls())
    for binding in programs.folder.glob("*.o"):
        shutil.copyfile(binding, folder / binding.name)
    link(watched, "tool", harness)
    return watched

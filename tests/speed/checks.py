"""make bench-checks: calls a second under libFuzzer, beside no checks and an ordinary harness."""
import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "scripts"))

from heapproof_cli.builder.checked import built  # noqa: E402
from heapproof_cli.builder.harness import UNITS, Harness, Unit  # noqa: E402
from heapproof_cli.status import STATUS  # noqa: E402
from heapproof_cli.paths import FUZZ, ROOT  # noqa: E402
from heapproof_cli.target.options import Options  # noqa: E402
from heapproof_cli.target.resolve import builtin  # noqa: E402

EVERYTHING = ["-fsanitize=address,undefined,fuzzer-no-link"]


def relink(target, folder, name, calls_flags):
    """The product's own build, with fixed inputs and perhaps other checks."""
    harness = Harness(64)
    with built(target, "libfuzzer") as build:
        programs = build.variants[0]
        objects = harness.objects("libfuzzer")
        stubs = {HERE / "fixed_inputs.c": []}
        if calls_flags is not None:
            runtime = UNITS["runtime"]
            kept = [str(s.relative_to(FUZZ)) for s in runtime.sources if s.name != "calls.c"]
            objects[0] = folder / "runtime.o"
            harness.compile(Unit(kept, runtime.flags), objects[0])
            stubs[HERE / "plain_calls.c"] = calls_flags
        for source, flags in stubs.items():
            objects.append(folder / f"{source.stem}.o")
            subprocess.run([*harness.command, "-O2", *flags, "-c", source, "-o", objects[-1]],
                           check=True)
        recipe = programs.recipes["libfuzzer"]
        wrapping = "-Wl,--wrap=mutate,--wrap=charge_work"
        recipe = replace(recipe, link_flags=(*recipe.link_flags, wrapping))
        objects += programs.folder.glob("*.o")  # the binding and the profile
        subprocess.run(recipe.link(objects, harness.objects("marks"), folder / name),
                       cwd=programs.folder / "libfuzzer", check=True)
    return folder / name


def build_all(folder):
    # Repeating makes calls of its own, which the other two builds would not get.
    checked = builtin("reference", Options(allow=frozenset({"lost-memory"})))
    heap = [source for source in checked.sources if not source.is_relative_to(FUZZ)]
    plain = replace(checked, sources=(*heap, HERE / "plain_adapter.c"))
    traced = replace(plain, flags=(*plain.flags, "-fsanitize-coverage=trace-cmp"))
    return {
        "heapproof": relink(checked, folder, "checked", None),
        "no checks": relink(plain, folder, "unchecked", []),
        "ordinary": relink(traced, folder, "ordinary", ["-DORDINARY", *EVERYTHING]),
    }


def calls_per_second(program, folder, inputs, passes):
    """Of processor time, which a busy machine disturbs less."""
    status = folder / "status"
    status.write_bytes(bytes(STATUS.size))
    settings = {"BENCH_CORPUS": f"{folder}/out/corpus/*", "BENCH_INPUTS": str(inputs),
                "HEAPPROOF_STATUS": str(status), "HEAPPROOF_UNCONFIRMED": str(folder)}
    command = [program, f"-runs={inputs * passes}", "-max_len=49216", "-entropic=0", "-seed=1",
               "-verbosity=0", "-print_funcs=0", folder / "first"]
    process = subprocess.Popen(command, env=os.environ | settings, cwd=folder,
                               stderr=subprocess.DEVNULL)
    _, failure, usage = os.wait4(process.pid, 0)
    if failure:
        sys.exit(f"{program.name} failed")
    for entry in (folder / "first").glob("?" * 40):
        entry.unlink()
    return STATUS.unpack(status.read_bytes())[1] / (usage.ru_utime + usage.ru_stime)


def measure(folder, options):
    subprocess.run([ROOT / "scripts/heapproof", "fuzz", "--time", "10", "--seed", "1", "--out",
                    folder / "out"], check=True, stdout=subprocess.DEVNULL)
    (folder / "first").mkdir(exist_ok=True)
    (folder / "first/empty").write_bytes(b"\x89HP\x01")
    programs = build_all(folder)
    rates = {name: [] for name in programs}
    for _ in range(options.rounds):
        for name, program in programs.items():
            passes = 1 if name == "ordinary" else options.passes
            rates[name].append(calls_per_second(program, folder, options.inputs, passes))
    return rates


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=int, default=2000, help="distinct inputs")
    parser.add_argument("--passes", type=int, default=15, help="over them, for the fast builds")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="leave the programs in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).absolute()
        folder.mkdir(exist_ok=True)
        rates = measure(folder, options)
    print(f"{'build':<12}{'M calls/s':>10}   heapproof / build: median (least to most)")
    for name, own in rates.items():
        ratios = [ours / theirs for ours, theirs in zip(rates["heapproof"], own)]
        text = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        comparison = text if name != "heapproof" else ""
        print(f"{name:<12}{statistics.median(own) / 1e6:>10.3f}   {comparison}")


if __name__ == "__main__":
    main()

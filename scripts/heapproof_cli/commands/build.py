"""heapproof build"""
import argparse
import hashlib
import os
import re
import shlex
import shutil
import zipfile
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..arguments import DEFAULT_OUT
from ..attaching.attached import attached, with_own_adapter
from ..builder.contract import ENGINE_VARIABLE, Contract, built_under, contract_from_environment
from ..builder.programs import Built, Programs
from ..builder.recipe import DEFAULT, Variant
from ..campaign.engines import AFL_LIMITS, ENGINES, afl_settings
from ..errors import CannotRun, Exit
from ..output import in_the_way, require_folder, require_ours
from ..seeds import write_seeds
from ..tables import LARGEST_INPUT
from ..target.options import Options, add_target_arguments, options_from
from ..target.resolve import resolve
from ..target.target import Target
from ..text import printable

NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_-]+")  # ClusterFuzz would not run the program
EMPTY_SEQUENCE = b"\x89HP\x01"  # AFL++ gives up if every seed crashes
SEED_NAME = re.compile(r"[0-9a-f]{40}")
ELF = rb"\x7fELF"
OUR_PROGRAM = ELF + rb".*HEAPPROOF_(STATUS|EXCHANGE)\0"  # the variables that a campaign sets
# ClusterFuzz turns these two checks on. They cost time, and cannot see a simulated heap.
CLUSTERFUZZ_OPTIONS = f"""\
[libfuzzer]
max_len = {LARGEST_INPUT}
detect_leaks = 0

[asan]
detect_leaks = 0
detect_stack_use_after_return = 0
"""
OUR_OPTIONS = re.escape(CLUSTERFUZZ_OPTIONS).replace(str(LARGEST_INPUT), r"\d+").encode() + rb"\Z"


def program_name(text: str) -> str:
    if not text or NOT_IN_NAMES.search(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not made of letters, digits, _ and -")
    return text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the programs").add_argument
    add("--out", type=Path, metavar="DIR", help="default $OUT, or else heapproof-out")
    add("--name", type=program_name, help="what their names start with; default the target's")
    add("--engine", choices=ENGINES, help=f"only this one; default both, or ${ENGINE_VARIABLE}")
    add_target_arguments(parser)


def default_name(words: list[str]) -> str:
    file = Path(os.path.abspath(words[0])).name if words else "reference"
    return NOT_IN_NAMES.sub("_", file.partition(".")[0]).strip("_-") or "target"


def holds_only_seeds(archive: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(archive) as opened:
        seeds = {name: opened.read(name) for name in opened.namelist()}
        return EMPTY_SEQUENCE in seeds.values() and all(map(SEED_NAME.fullmatch, seeds))
    return False


def require_room(stem: Path, programs: list[Path]) -> None:
    """No ledger is kept here, since a fuzzing service takes all that the folder holds."""
    archive = Path(f"{stem}_seed_corpus.zip")
    require_ours(archive, b"PK")
    if archive.exists() and archive.stat().st_size and not holds_only_seeds(archive):
        raise in_the_way(archive)
    for program in programs:
        require_ours(program, OUR_PROGRAM)
        require_ours(Path(f"{program}.library"), ELF if program.exists() else None)
        require_ours(Path(f"{program}-mutator.so"), OUR_PROGRAM)


def show(label: str, text: str) -> None:
    print(f"{label:<10}{printable(text)}")


def put(file: Path, copy: Path, mode: int) -> None:
    """As a new file, since an engine may be running the old one."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.unlink(missing_ok=True)
    with open(os.open(copy, os.O_WRONLY | os.O_CREAT, mode), "wb") as new, file.open("rb") as old:
        shutil.copyfileobj(old, new)


def put_program(programs: Programs, engine: str, program: Path) -> None:
    for copy, file in programs.carried(engine, program).items():
        put(file, copy, 0o777 if copy == program else 0o666)


def seeds_of(programs: Programs) -> dict[str, bytes]:
    folder = programs.folder / "seeds"
    folder.mkdir()
    write_seeds(programs, folder)
    seeds = [EMPTY_SEQUENCE, *(file.read_bytes() for file in sorted(folder.iterdir()))]
    return {hashlib.sha1(seed, usedforsecurity=False).hexdigest(): seed for seed in seeds}


def put_seed_archive(seeds: dict[str, bytes], stem: Path) -> None:
    with zipfile.ZipFile(f"{stem}_seed_corpus.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, seed in seeds.items():
            archive.writestr(name, seed)


def describe(build: Built) -> None:
    for label, text in build.description:
        show(label, text)


def build_for_contract(contract: Contract, words: list[str], options: Options, stem: Path) -> None:
    require_room(stem, [stem])
    require_ours(Path(f"{stem}.options"), OUR_OPTIONS)
    target = resolve(words, replace(options, bits=options.bits or contract.bits))
    with with_own_adapter(target, partial(built_under, contract)) as build:
        describe(build)
        put_program(build.variants[0], contract.part, stem)
        put_seed_archive(seeds_of(build.variants[0]), stem)
    Path(f"{stem}.options").write_text(CLUSTERFUZZ_OPTIONS)
    show("built", f"{stem}, with $CC, $CFLAGS and $CXX ${ENGINE_VARIABLE}")


def program_path(stem: Path, variant: Variant, engine: str) -> Path:
    return Path(f"{stem}-{engine}" if variant == DEFAULT else f"{stem}-{variant.name}-{engine}")


def put_engine(programs: Programs, engine: str, stem: Path, seeds: Path) -> str:
    """Returns the command that runs it."""
    program = program_path(stem, programs.variant, engine)
    put_program(programs, engine, program)
    settings = dict(programs.target.environment)

    def runnable(path: Path) -> str:
        return os.path.join(".", path)

    if engine == "libfuzzer":
        command = [runnable(program), f"-max_len={LARGEST_INPUT}", runnable(seeds)]
    else:
        mutator = Path(f"{program}-mutator.so")
        put(programs.afl_mutator, mutator, 0o666)
        settings |= afl_settings() | {"AFL_CUSTOM_MUTATOR_LIBRARY": runnable(mutator)}
        command = ["afl-fuzz", "-i", runnable(seeds), "-o", f"{runnable(program)}-out"]
        command += [*AFL_LIMITS, "--", runnable(program)]
    assignments = [f"{name}={shlex.quote(value)}" for name, value in settings.items()]
    return " ".join([*assignments, shlex.join(command)])


def build_plain(target: Target, engine: str | None, stem: Path) -> None:
    engines = [engine] if engine else ["libfuzzer"] if target.bits == 32 else list(ENGINES)
    folder = Path(f"{stem}_seed_corpus")
    require_folder(folder)
    for name in engines:
        with attached(target, name, stem.parent) as build:
            if name == engines[0]:
                require_room(stem, [program_path(stem, programs.variant, each)
                                    for programs in build.variants for each in engines])
                describe(build)
                seeds = seeds_of(build.variants[0])
                folder.mkdir(parents=True, exist_ok=True)
                for file, seed in seeds.items():
                    if not os.path.lexists(folder / file):  # it is named for what it holds
                        (folder / file).write_bytes(seed)
                put_seed_archive(seeds, stem)
            for programs in build.variants:
                show("run", put_engine(programs, name, stem, folder))
    if target.bits == 32 and not engine:
        show("left out", "AFL++, which has no runtime for a 32-bit target")
    if os.environ.get("CFLAGS"):
        show("left out", f"$CFLAGS, which count only together with ${ENGINE_VARIABLE}")


def run(args: argparse.Namespace) -> Exit:
    out = args.out or Path(os.environ.get("OUT") or DEFAULT_OUT)
    if out.exists() and not out.is_dir():
        raise CannotRun(f"{out} is not a folder: choose another with --out")
    stem = out / (args.name or default_name(args.targets))
    options, contract = options_from(args), contract_from_environment()
    if contract is None:
        build_plain(resolve(args.targets, options), args.engine, stem)
    elif args.engine:
        raise CannotRun(f"${ENGINE_VARIABLE} has chosen the engine: unset it, or drop --engine")
    else:
        build_for_contract(contract, args.targets, options, stem)
    return Exit.CLEAN

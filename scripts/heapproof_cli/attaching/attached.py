"""Builds a target for checking, with an adapter of heapproof's if it needs one."""
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from ..builder.checked import build_checked
from ..builder.object_cache import DoesNotCompile
from ..builder.programs import Built
from ..builder.rust import RUST_FILES, uses_system_allocator
from ..builder.workspace import workspace
from ..errors import CannotRun
from ..output import make_folder, write_whole
from ..target.binding import Unbound
from ..target.compilers import own_compiler
from ..target.names import strength
from ..target.rust import GLOBAL_ALLOCATOR, OWN_ADAPTER
from ..target.target import HEADER_SUFFIXES, Target
from .adapter import Adapter
from .reading import read_allocator
from .survey import functions_of, without_programs
from .trial import NO_BLOCK, Trial


def write_adapter(file: Path, text: str) -> Path:
    make_folder(file.parent)
    if not (file.is_file() and file.read_text(errors="replace") == text):
        write_whole(file, text)
    return file.absolute()


def shown(file: Path, out: Path | None) -> str:
    return str(out / file.name) if out else "an adapter of heapproof's"


def unsettled(doubts: list[str], file: Path, out: Path | None) -> CannotRun:
    advice = (f"Check and correct the draft {out / file.name}, and name it beside the sources"
              if out else "heapproof fuzz writes a draft of an adapter for you to correct")
    listed = "; nor ".join(doubts)
    return CannotRun(f"nothing was tested, since the code does not tell {listed}\n{advice}")


def with_adapter(target: Target, adapter: Adapter, home: Path, file: Path,
                 out: Path | None) -> Target:
    """`home` is the source of malloc, whose flags the adapter gets."""
    roles = ", ".join(f"{call.function.full_name} as {role}" for role, call in adapter.calls.items()
                      if role != "constructor")
    remarks = [("adapter", f"{shown(file, out)}: {roles}"),
               *(("assumed", text) for text in adapter.assumed)]
    flags = [flag for flag in target.file_flags.get(home, ())
             if adapter.included or not flag.startswith(("-std=", "-x"))]
    flags += [f"-iquote{home.parent}"] if adapter.included else []
    return replace(
        target, sources=(*(each for each in target.sources if each != adapter.included), file),
        options=replace(target.options, prefix=None), adapter=file,
        file_flags=target.file_flags | {file: tuple(flags)}, remarks=(*target.remarks, *remarks))


def build_inferred(
    target: Target, engine: str | None, folder: Path, out: Path | None
) -> Built | None:
    """None if no function could be a malloc."""
    functions, prefix = functions_of(target), target.options.prefix or ""
    reading = read_allocator([each for each in functions if each.full_name.startswith(prefix)])
    if reading is None:
        return None
    malloc = reading.calls["malloc"].function
    home = functions[malloc]
    flags = (*target.options.compiler_flags, *target.file_flags.get(home, ()))
    included = home if malloc.owner or home.suffix in HEADER_SUFFIXES else None
    adapter = Adapter(reading, target.bits, included, "-fno-exceptions" not in flags)
    doubts = reading.doubts
    # A status code does not say which value is success, but only one of the two grants a block.
    readings = [adapter, replace(adapter, zero_is_success=False)][:1 + bool(adapter.with_status)]
    for number, each in enumerate([] if doubts else readings):
        file = write_adapter(folder / str(number) / each.file_name,
                             replace(each, is_trial=True).text())
        trial = Trial(build_checked(with_adapter(target, each, home, file, out), None,
                                    file.parent, only=()))
        if not (doubt := trial.objection(reading)):
            each = replace(each, offers=trial.pools_to_offer()) if each.can_decline else each
            file = write_adapter((out or folder) / each.file_name, each.text())
            return build_checked(with_adapter(target, each, home, file, out), engine,
                                 folder / "adapted")
        doubts = doubts or [doubt]
        if NO_BLOCK not in doubt:
            break
    draft = replace(adapter, reading=replace(reading, doubts=doubts))
    raise unsettled(doubts, write_adapter((out or folder) / draft.file_name, draft.text()), out)


def build_global_allocator(
    target: Target, engine: str | None, folder: Path, out: Path | None
) -> Built:
    assert target.rust
    file = write_adapter((out or folder) / "adapter.rs", (RUST_FILES / "adapter.rs").read_text())
    rust = replace(target.rust, files=(*target.rust.files, file))
    remark = ("adapter", f"{shown(file, out)}: its #[global_allocator]")
    build = build_checked(replace(target, rust=rust, adapter=file,
                                  remarks=(*target.remarks, remark)), engine, folder)
    if uses_system_allocator(build.variants[0].tool.parent):
        raise CannotRun(f"{target.name} has no #[global_allocator] outside its tests and its "
                        "optional features: name a file that declares one beside it")
    return build


def lacks_its_init(build: Built) -> bool:
    """Its malloc and free have libc's shape, but fail until a function of its own is called."""
    target, bound = build.target, build.variants[0].bound.values()
    if not target.may_need_adapter or target.rust or any(
            function.name.startswith("target_") for function in bound):
        return False
    has_init = any(strength(each.name, "init") for each in build.interface.public)
    return has_init and not Trial(build).grants_a_block()


def build_attached(target: Target, engine: str | None, folder: Path, out: Path | None) -> Built:
    target = without_programs(target)
    rust = target.rust
    if rust and rust.mentions(GLOBAL_ALLOCATOR) and not rust.mentions(OWN_ADAPTER):
        return build_global_allocator(target, engine, folder, out)
    try:
        build = build_checked(target, engine, folder)
    except Unbound:
        if rust or not (inferred := build_inferred(target, engine, folder, out)):
            raise
        return inferred
    return (lacks_its_init(build) and build_inferred(target, engine, folder, out)) or build


@contextmanager
def attached(target: Target, engine: str | None = None, out: Path | None = None) -> Iterator[Built]:
    """The programs exist while the context lasts. An adapter that is written stays in `out`."""
    with workspace() as folder:
        try:
            build = build_attached(target, engine, folder, out)
        except DoesNotCompile as error:
            compiler = own_compiler(target.options.compiler)
            remark = ("compiler", f"{compiler}, since clang rejects the code; so no coverage")
            target = replace(target, compiler=compiler, remarks=(*target.remarks, remark))
            try:
                build = build_attached(target, engine, folder / "rejected", out)
            except DoesNotCompile:
                raise error from None
        yield build


@contextmanager
def with_own_adapter(
    target: Target, built: Callable[[Target], AbstractContextManager[Built]]
) -> Iterator[Built]:
    """For a build that is not checked. A checked one is made first if an adapter is needed."""
    target = without_programs(target)
    with ExitStack() as stack:
        try:
            build = stack.enter_context(built(target))
        except Unbound:
            build = stack.enter_context(built(stack.enter_context(attached(target)).target))
        yield build

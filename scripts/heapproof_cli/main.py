"""The command line: one module per subcommand, each with add_arguments() and run()."""
import argparse
import importlib
import os
import shutil
import signal
import sys
import traceback
from collections.abc import Callable
from types import ModuleType

from . import VERSION
from .errors import CannotRun, Exit
from .paths import cache_dir
from .processes import on_being_ended
from .tools import PACKAGE_OF_MODULE, missing

DESCRIPTION = "Fuzz any allocator, and prove the reference heap."
COMMANDS = {
    "fuzz": "run a campaign: search for calls that make an allocator break a rule",
    "replay": "run a trace, or a folder of them, on an allocator and explain any finding",
    "mutants": "make small edits in an allocator, and list those that a campaign does not notice",
    "prove": "prove the contracts of our allocators, or of your own code, in Frama-C",
    "record": "write a real program's allocation calls to a trace",
    "compare": "measure the footprint, fragmentation and speed of allocators on a trace",
    "build": "build plain libFuzzer and AFL++ programs, and a seed corpus for them",
    "doctor": "say which tools were found, and what to install",
}


def keep_bytecode() -> None:
    """In the cache, since the command writes nothing where it is installed. Compiling its modules
    takes as long as a short replay."""
    sys.pycache_prefix, sys.dont_write_bytecode = str(cache_dir() / "python"), False


def load(name: str) -> ModuleType:
    """Imported late, so that one command does not need another's packages."""
    try:
        return importlib.import_module(f".commands.{name}", __package__)
    except (EOFError, ValueError):  # from damaged bytecode
        shutil.rmtree(cache_dir() / "python", ignore_errors=True)
        return importlib.import_module(f".commands.{name}", __package__)


def top_parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="heapproof", usage="heapproof COMMAND [OPTION...]", description=DESCRIPTION,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"heapproof {VERSION}",
                     help="show the version and exit")
    return top


def whole_parser() -> argparse.ArgumentParser:
    """Every command with its options, for the man page and for completion."""
    top = top_parser()
    commands = top.add_subparsers(prog=top.prog)
    for name, text in COMMANDS.items():
        load(name).add_arguments(commands.add_parser(name, help=text, description=text))
    return top


def as_plain_paths(words: list[str]) -> list[str]:
    """What follows `--` names files. Written as ./-x.c, a name stays one on every command line that
    is later made from this one."""
    end = words.index("--") if "--" in words else len(words)
    return [*words[:end], *(f"./{name}" if name[:1] == "-" else name for name in words[end + 1:])]


def dispatch() -> int:
    if "_ARGCOMPLETE" in os.environ:  # the shell asks what may follow
        importlib.import_module("argcomplete").autocomplete(
            whole_parser(), always_complete_options=False)
    top = top_parser()
    top.epilog = "commands:\n" + "\n".join(f"  {n:9}{text}" for n, text in COMMANDS.items())
    top.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    name = top.parse_args(sys.argv[1:2]).command
    command = load(name)
    if name != "record":  # there, a program's command line follows
        sys.argv = as_plain_paths(sys.argv)
    parser = argparse.ArgumentParser(
        prog=f"heapproof {name}", description=COMMANDS[name], allow_abbrev=False
    )
    command.add_arguments(parser)
    on_being_ended(signal.default_int_handler)  # so that the command cleans up after itself
    parse = parser.get_default("parse") or argparse.ArgumentParser.parse_intermixed_args
    return int(command.run(parse(parser, sys.argv[2:])))


def own_fault(error: Exception) -> str:
    traceback.print_exception(error)
    return f"internal error, which says nothing about the target: {error!r}"


def main(job: Callable[[], int] = dispatch) -> int:
    """Runs the job, and turns what stopped it into one line."""
    try:
        return job()
    except ModuleNotFoundError as error:
        module = str(error.name).partition(".")[0]
        package = PACKAGE_OF_MODULE.get(module)
        reason = str(missing(f"Python's {module}", package)) if package else own_fault(error)
    except (CannotRun, OSError) as error:
        reason = str(error)
        if str(getattr(error, "filename", "")).startswith(str(cache_dir())):
            reason += "; set HEAPPROOF_CACHE to a folder that heapproof can write"
    except KeyboardInterrupt:
        reason = "interrupted"
    except Exception as error:  # Python would exit with 1, which means a finding
        reason = own_fault(error)
    print(f"heapproof: {reason}", file=sys.stderr)
    return Exit.CANNOT_RUN

"""The command line: one module per subcommand, each with add_arguments() and run()."""
import argparse
import importlib
import sys

from .errors import CannotRun, Exit
from .tools import missing

COMMANDS = {
    "fuzz": "run a campaign",
    "replay": "run a trace, or a folder of them, under the same rules and explain it",
    "prove": "run the proof obligations",
    "record": "capture a real program's allocation calls",
    "compare": "footprint, fragmentation and speed on a trace, one row per target",
    "build": "leave plain libFuzzer and AFL++ programs and a seed corpus",
    "doctor": "say which tools were found, and what to install",
}
PACKAGE_OF_MODULE = {
    "elftools": "python3-pyelftools",
    "jinja2": "python3-jinja2",
    "rich": "python3-rich",
}


def dispatch() -> int:
    top = argparse.ArgumentParser(
        prog="heapproof",
        usage="heapproof COMMAND [OPTION...]",
        description="Fuzz any allocator, and prove the reference heap.",
        epilog="commands:\n" + "\n".join(f"  {n:9}{text}" for n, text in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    name = top.parse_args(sys.argv[1:2]).command
    # Imported late, so that one command does not need another's packages.
    command = importlib.import_module(f".commands.{name}", __package__)
    parser = argparse.ArgumentParser(
        prog=f"heapproof {name}", description=COMMANDS[name], allow_abbrev=False
    )
    command.add_arguments(parser)
    return int(command.run(parser.parse_intermixed_args(sys.argv[2:])))


def main() -> int:
    try:
        return dispatch()
    except ModuleNotFoundError as error:
        module = str(error.name).partition(".")[0]
        if module not in PACKAGE_OF_MODULE:
            raise
        reason = str(missing(f"Python's {module}", PACKAGE_OF_MODULE[module]))
    except (CannotRun, OSError) as error:
        reason = str(error)
    except KeyboardInterrupt:
        reason = "interrupted"
    print(f"heapproof: {reason}", file=sys.stderr)
    return Exit.CANNOT_RUN

"""heapproof record"""
import argparse
import os
import re
import shutil
import signal
import stat
from pathlib import Path

from ..builder.recorder import RECORDING, recorder_folder
from ..errors import CannotRun, Exit
from ..machine import machine
from ..output import require_ours
from ..target.objects import elf_header, read_contents
from ..tools import missing, output_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "heapproof record -o TRACE -- COMMAND [ARGUMENT...]"
    parser.add_argument(
        "-o", "--output", required=True, metavar="TRACE", help="the file to write the trace to"
    )
    parser.add_argument(
        "command", nargs=argparse.REMAINDER, metavar="COMMAND", help="a program and its arguments"
    )
    # What follows the program's name is its own, even if it looks like an option of ours.
    parser.set_defaults(parse=argparse.ArgumentParser.parse_args)


def changes_identity(program: Path) -> bool:
    status = program.stat()
    other_user = status.st_mode & stat.S_ISUID and status.st_uid != os.getuid()
    other_group = status.st_mode & stat.S_ISGID and status.st_gid != os.getgid()
    return bool(other_user or other_group) and not os.statvfs(program).f_flag & os.ST_NOSUID


def check_program(name: str, folder: Path) -> None:
    """Refuses what is sure to go unrecorded, before it has any effect."""
    found = shutil.which(name)
    if found is None:
        exists = "/" in name and os.path.exists(name)
        raise CannotRun(f"{name}: {'it is not executable' if exists else 'command not found'}")
    if changes_identity(Path(found)):
        raise CannotRun(f"{name} is setuid or setgid, so it loads no recorder: record a plain copy")
    bits = elf_header(Path(found))[0] if os.access(found, os.R_OK) else None
    if bits is None:  # a script, or a program that may be run but not read
        return
    if not re.search(r"^ +INTERP ", output_of("readelf", "--segments", "--", found), re.M):
        raise CannotRun(f"{name} is statically linked, so it loads no recorder: link it "
                        "dynamically")
    if "malloc" in read_contents({Path(found).absolute(): name}, bits).defined:
        raise CannotRun(f"{name} has a malloc of its own (or a sanitizer's) built in, whose calls "
                        "no library can see: link it without")
    if not (folder / machine(bits).platforms[0]).exists():
        raise missing("the 32-bit C library", "g++-multilib")


def first_environment() -> dict[bytes, bytes]:
    """Python may have added a locale to os.environ."""
    settings = Path("/proc/self/environ").read_bytes().split(b"\0")
    return {name: value for name, _, value in (each.partition(b"=") for each in settings) if name}


def run(args: argparse.Namespace) -> Exit:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        raise CannotRun("name the program to record: heapproof record -o TRACE -- COMMAND")
    if os.path.isdir(args.output) or not args.output:
        raise CannotRun(f"-o {args.output}: name a file, not a folder")
    if os.path.isfile(args.output) and not args.output.startswith(("/dev/std", "/dev/fd/")):
        require_ours(Path(args.output).resolve(), re.escape(RECORDING))  # it follows a link
    folder = recorder_folder()
    check_program(command[0], folder)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, which exec would keep
        signal.signal(number, signal.SIG_DFL)
    arguments = ["heapproof", str(folder), args.output, *command]
    os.execve(folder / "recorder", arguments, first_environment())

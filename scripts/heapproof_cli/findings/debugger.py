"""The commands with which `make debug` starts gdb on a reproducer."""
import re
from pathlib import Path

from .model import Finding

START = """# The watchdog would take a call that waits in the debugger for a hang.
handle SIG34 nostop noprint nopass
set breakpoint pending on
set print frame-arguments all
"""
PLAIN_NAME = re.compile(r"[\w .+-]+")  # gdb has no quoting that keeps every name text


def stop_at_suspect(finding: Finding) -> str:
    for suspect in finding.suspects:
        name = Path(suspect.file).name
        if suspect.line and PLAIN_NAME.fullmatch(name):
            condition = "" if suspect.call is None else f" if *heapproof_call == {suspect.call}"
            return f"break -source '{name}' -line {suspect.line}{condition}\n"
    return f"break perform if *heapproof_call + 1 >= {finding.call}\n"


def gdb_commands(finding: Finding) -> str:
    return f"{START}{stop_at_suspect(finding)}run\nbacktrace\n"

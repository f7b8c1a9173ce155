"""The man page, from the command's own parsers."""
import argparse
import importlib
import re
from functools import partial

from heapproof_cli import VERSION
from heapproof_cli.main import whole_parser
from heapproof_cli.tools import TOOLS, UNPACKED_PROVERS

EXIT_STATUS = {
    "0": "Nothing is wrong.",
    "1": "There is a finding, or an unproved goal.",
    "2": "It could not run: a bad option, a target that does not build, or a missing tool.",
}
EXAMPLES = {
    "heapproof fuzz my_malloc.c": "Fuzz an allocator, unmodified.",
    "make -C heapproof-out/findings/overlap-1": "Build and run the reproducer of a finding.",
    "heapproof prove --function hp_free": "Prove one function of the reference heap.",
}


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def section(title: str, entries: dict[str, str]) -> str:
    return f".SH {title}\n" + "".join(
        f".TP\n\\fB{roff(term)}\\fR\n{roff(text)}\n" for term, text in entries.items())


def variables() -> dict[str, str]:
    entries = {
        "HEAPPROOF_CACHE": "Where builds and proofs are kept; by default ~/.cache/heapproof.",
        "HEAPPROOF_PROVERS": f"The folder of the unpacked provers; by default {UNPACKED_PROVERS}.",
        "AFL_PATH": "The folder of AFL++.",
    }
    for name, tool in TOOLS.items():
        entries |= {variable: f"The {name} to use." for variable in tool.own}
        entries |= {variable: f"The {name} to use, if it names one that fits."
                    for variable in tool.shared}
    return entries


def man_page(docs: str) -> str:
    top = whole_parser()
    commands = next(a for a in top._actions if isinstance(a, argparse._SubParsersAction))
    for parser in [top, *commands.choices.values()]:
        # man breaks the lines; the library would keep argparse's breaks.
        parser.formatter_class = partial(argparse.HelpFormatter, width=10_000)
        # The library leaves out what a group says of itself, which is how TARGET is compiled.
        for text in (group.description for group in parser._action_groups if group.description):
            target = parser._get_positional_actions()[-1]
            target.help = f"{target.help}. {text}"
    top._action_groups.reverse()  # or --version would seem to belong to the last command
    setattr(top, "man_short_description", "fuzz any allocator, and prove a small heap")
    page = str(importlib.import_module("build_manpages.manpage").Manpage(top))
    page = re.sub(r"\A.*", f'.TH HEAPPROOF 1 "" "heapproof {VERSION}"\n.nh\n.ad l', page)
    # The library's headings differ between Debian 12 and 13.
    page = re.sub(r"\.SH (?:OPTIONS '|COMMAND \S*')(heapproof \w+)'.*\n(.*)\n",
                  lambda found: f".SH {found[1].upper()}\n{roff(found[2])}\n", page)
    page = re.sub(r"\.SH (.*) \S*'heapproof \w+'.*",
                  lambda found: f".SS {found[1].capitalize()}", page)
    page = page.replace(".SH\nPOSITIONAL ARGUMENTS", ".SH COMMANDS")
    return (page + section("EXIT STATUS", EXIT_STATUS) + section("ENVIRONMENT", variables())
            + section("EXAMPLES", EXAMPLES) + f".SH SEE ALSO\nThe manual:\n.br\n{roff(docs)}\n")

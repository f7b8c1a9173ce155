"""Scores how findings are explained: their suspects, and how they are grouped."""
import itertools
import random
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import catalog


def rank_of(fault, finding):
    """The faulty function's place among the suspects: 0 if it has none, and None for a fault in a
    macro, a type or a table."""
    functions = fault.changed_functions()
    places = (place for place, suspect in enumerate(finding["suspects"], start=1)
              if suspect["function"] in functions)
    return next(places, 0) if functions else None


def rank_figures(ranks):
    ranks = [rank for rank in ranks if rank is not None]
    return (f"first suspect {ranks.count(1)}/{len(ranks)}  "
            f"among three {sum(1 <= rank <= 3 for rank in ranks)}/{len(ranks)}")


def planted_together(first, second):
    name = f"{first.name}+{second.name.partition('/')[2]}"
    return replace(first, name=name, edits=first.edits + second.edits)


def pairs_of(faults, count):
    """Always the same ones. Each has two faults of one allocator, in different functions."""
    pairs = [(first, second) for first, second in itertools.combinations(faults, 2)
             if (first.folder, first.options) == (second.folder, second.options)
             and not (first.note or second.note)]
    random.Random(1).shuffle(pairs)
    apart = (pair for pair in pairs if all(fault.changed_functions() for fault in pair)
             and not pair[0].changed_functions() & pair[1].changed_functions())
    return list(itertools.islice(apart, count))


def failing_traces(fault, folder):
    """Of those in the folder, with only this fault planted."""
    with tempfile.TemporaryDirectory() as scratch:
        sources = fault.write(Path(scratch, "source"))
        subprocess.run([catalog.HEAPPROOF, "replay", folder, *sources, *fault.options,
                        "--out", scratch], stdout=subprocess.DEVNULL)
        cases = ElementTree.parse(Path(scratch, "junit.xml")).findall(".//testcase[failure]")
    return {Path(case.get("name")) for case in cases}


def lost_faults(pair, out):
    """Those that no kept trace shows once the other is fixed."""
    return [fault.name for fault in pair if not failing_traces(fault, out / "findings")]

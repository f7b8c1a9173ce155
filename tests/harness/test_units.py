"""C would silently merge two static variables of one name in a unit."""
import re
from collections import Counter

import pytest

from heapproof_cli.builder.harness import UNITS
from heapproof_cli.paths import FUZZ

DECLARATION = re.compile(r"^static (?:[^(;{=]*\{[^}]*\})?([^(;{]*)[;{]", re.MULTILINE)


def static_variables(source):
    for declarators in DECLARATION.findall(source.read_text()):
        yield from re.findall(r"(\w+)\s*(?:\[[^]]*\])*\s*(?:=[^,]*)?(?:,|$)", declarators)


@pytest.mark.parametrize("name", UNITS)
def test_static_variables_differ_within_a_unit(name):
    assert all(any(FUZZ.glob(pattern)) for pattern in UNITS[name].patterns)
    counts = Counter(v for source in UNITS[name].sources for v in static_variables(source))
    assert [variable for variable, count in counts.items() if count > 1] == []
    assert name != "runtime" or {"noise", "transcript"} <= counts.keys()

"""The runs that are only made on demand still start."""
import re
import subprocess
import sys

import pytest

from heapproof_cli.paths import ROOT

SCRIPTS = re.findall(r"\(PYTHON\) (tests/\S+\.py)", (ROOT / "Makefile").read_text())


@pytest.mark.parametrize("script", SCRIPTS)
def test_it_shows_its_options(script):
    done = subprocess.run([sys.executable, "-B", script, "--help"], cwd=ROOT, capture_output=True,
                          text=True)
    assert done.stdout.startswith("usage:"), done.stderr

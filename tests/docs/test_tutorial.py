"""Runs the commands of docs/tutorial.md, and expects the output that it shows."""
import os
import re
import subprocess

import pytest

from heapproof_cli.paths import ROOT

_, *WALK_THROUGHS = re.split(r"^## ", (ROOT / "docs/tutorial.md").read_text(), flags=re.M)
SHORTER = {" mutants ": " --count 2 --time 0.2", "--against": " --inputs 100"}
FINDS = re.compile("--first|--against")


@pytest.mark.parametrize("text", WALK_THROUGHS, ids=lambda text: text.partition("\n")[0])
def test_a_walk_through(text, tmp_path):
    settings = {"HEAPPROOF": str(ROOT), "PATH": f"{ROOT / 'scripts'}:{os.environ['PATH']}"}
    session = "".join(re.findall(r"```console\n(.*?)```", text, re.S))
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.M)
    assert len(steps) > 3
    for listing in re.findall(r"```c\n(.*?)```", text, re.S):
        assert any(listing in file.read_text() for file in ROOT.glob("examples/*/*.c"))
    for command, shown in steps:
        command += "".join(more for word, more in SHORTER.items() if word in command)
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=os.environ | settings,
                              text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        status = 2 if shown.startswith("heapproof: ") else int(bool(FINDS.search(command)))
        assert done.returncode == status, done.stdout
        for line in shown.splitlines():
            assert line.strip(". ") in done.stdout

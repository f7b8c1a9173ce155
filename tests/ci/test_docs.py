"""The examples in docs/ci.md and the hosts file in docs/campaigns.md."""
import os
import re
import shutil
import subprocess

from heapproof_cli.campaign.hosts.logins import read_logins
from heapproof_cli.paths import ROOT


def test_each_command_builds_or_finds_the_bug(tmp_path):
    shutil.copy(ROOT / "examples/buggy/my_malloc.c", tmp_path)
    environment = os.environ | {"PATH": f"{ROOT / 'scripts'}:{os.environ['PATH']}"}
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
    assert blocks
    for line in "".join(blocks).splitlines():
        done = subprocess.run(line, shell=True, cwd=tmp_path, env=environment, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if line.startswith(("cp ", "heapproof build")):
            assert done.returncode == 0, done.stdout
        else:
            assert done.returncode != 0 and re.search(r"^[a-z-]+: call \d", done.stdout, re.M)


def test_the_hosts_file(tmp_path):
    [text] = re.findall(r"```\n(# All.*?)```", (ROOT / "docs/campaigns.md").read_text(), re.DOTALL)
    (tmp_path / "hosts").write_text(text)
    assert [login.cores for login in read_logins(tmp_path / "hosts")] == [None, 4, None, 2]

"""One installation for all tests, made the hard way: from the tarball, without git, under a name
with spaces. Then the sources are deleted and the prefix is made read-only."""
import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# What is installed and packaged does not depend on these, which take most of the time.
UNOPTIMISED = {"CFLAGS": "-O0", "DEB_BUILD_OPTIONS": "noopt", "DPKG_DEB_COMPRESSOR_TYPE": "none"}


def run(*command, status=0, cwd=None, user=None, **variables):
    """Returns standard output and standard error."""
    outer = {"MAKEFLAGS", "MAKELEVEL", "PREFIX", "DESTDIR", "LIBDIR", "PYTHONPATH"}
    kept = {name: value for name, value in os.environ.items() if name not in outer}
    kept |= UNOPTIMISED
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, user=user, text=True, timeout=600,
        env=kept | {name: str(value) for name, value in variables.items()},
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    )
    assert done.returncode == status and "Traceback" not in done.stdout, done.stdout
    return done.stdout


@pytest.fixture(name="run", scope="session")
def run_fixture():
    return run


@pytest.fixture(scope="session")
def unpack(tmp_path_factory):
    """unpack() gives a fresh copy of the sources, from the tarball."""
    name = f"test-{os.getpid()}"
    run("make", "dist", f"VERSION={name}", cwd=ROOT)
    tarball = shutil.move(ROOT / f"build/heapproof-{name}.tar.gz", tmp_path_factory.mktemp("dist"))

    def fresh():
        folder = tmp_path_factory.mktemp("my sources")
        run("tar", "-xf", tarball, "--strip-components=1", "-C", folder)
        return folder

    return fresh


class Installation:
    def __init__(self, top):
        self.prefix = top / "my prefix"
        self.home = top / "my home"
        self.share = self.prefix / "share/heapproof"
        self.user = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else None

    def folder(self, name):
        folder = self.home / name
        folder.mkdir(parents=True)
        if self.user:
            os.chown(folder, self.user, -1)
        return folder

    def run(self, *command, **settings):
        """As an ordinary user, whose PATH has a link to the command."""
        mine = {"HOME": self.home, "HEAPPROOF_CACHE": self.home / "my cache",
                "PATH": f"{self.home}/my bin:/usr/bin:/bin", "TMPDIR": self.home, "cwd": self.home}
        return run(*command, user=self.user, **mine | settings)


@pytest.fixture(scope="session")
def installed(unpack):
    # Not under tmp_path, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="heapproof-test-") as top:
        os.chmod(top, 0o755)
        installation = Installation(Path(top))
        sources = unpack()
        run("sh", "-c", 'umask 077; exec make install PREFIX="$0"', installation.prefix,
            cwd=sources)
        shutil.rmtree(sources)
        run("chmod", "-R", "a-w", installation.prefix)
        installation.folder(".")
        link = installation.folder("my bin") / "heapproof"
        link.symlink_to(installation.prefix / "bin/heapproof")
        yield installation
        run("chmod", "-R", "u+w", top)

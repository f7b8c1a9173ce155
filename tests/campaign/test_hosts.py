"""fuzz --hosts, against sshd servers of the test's own on loopback."""
import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from campaign.waiting import wait_until
from heapproof_cli.campaign.hosts.parallel import UNPACK_AND_RUN

ONE_BUILD = "-UNDEBUG"
# All that docs/ci.md asks of a host: no compiler, no Python, no parallel and no rsync.
ON_A_HOST = """sh perl tar gzip find xargs cmp setpriv base64 cat comm cp date dd env kill mktemp
    mv nproc rm sleep sort tail tr""".split()


def processes():
    """Each with its parent and its folder."""
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            parent = int((entry / "stat").read_text().rpartition(")")[2].split()[1])
            yield int(entry.name), parent, (entry / "cwd").readlink()


def descendants(pid):
    children = [child for child, parent, _ in processes() if parent == pid]
    return children + [other for child in children for other in descendants(child)]


class Host:
    """Until it is started, its port refuses connections."""

    def __init__(self, network, name):
        self.name, self.keys = name, network.folder
        self.folder = network.folder / name
        self.scratch = self.folder / "tmp"
        self.scratch.mkdir(parents=True)
        self.reserved = socket.socket()
        self.reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.reserved.bind(("127.0.0.1", 0))
        self.port = self.reserved.getsockname()[1]
        self.login = f"ssh -F {network.config} -p {self.port} {name}"
        self.server = None

    def start(self, *more_programs):
        (self.folder / "bin").mkdir()
        for program in filter(None, map(shutil.which, [*ON_A_HOST, *more_programs])):
            (self.folder / "bin" / Path(program).name).symlink_to(program)
        config, log = self.folder / "sshd_config", self.folder / "log"
        config.write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {self.keys}/host_key\nPidFile none\n"
            f"AuthorizedKeysFile {self.keys}/user_key.pub\nStrictModes no\nUsePAM no\n"
            "AuthenticationMethods publickey\nPermitUserRC no\nDisableForwarding yes\n"
            f"SetEnv HOME={self.folder} TMPDIR={self.scratch} PATH={self.folder}/bin\n"
        )
        self.server = subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", config, "-E", log])
        wait_until(lambda: log.exists() and log.read_text())
        assert "listening" in log.read_text(), log.read_text()
        return self

    @property
    def running(self):
        return [pid for pid, _, folder in processes() if folder.is_relative_to(self.scratch)]

    def is_clean(self):
        return not self.running and not any(self.scratch.iterdir())

    def kill_sessions(self):
        for pid in descendants(self.server.pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def pull_the_plug(self):
        if self.server and self.server.poll() is None:
            self.server.send_signal(signal.SIGSTOP)
            self.kill_sessions()
            self.server.kill()
            self.server.wait()


class Network:
    def __init__(self, folder):
        self.folder, self.config, self.hosts = folder, folder / "ssh_config", []
        for key in ("host_key", "user_key"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key],
                           check=True)
        (folder / "known_hosts").write_text(f"any {(folder / 'host_key.pub').read_text()}")
        self.config.write_text(
            f"HostName 127.0.0.1\nHostKeyAlias any\nUserKnownHostsFile {folder}/known_hosts\n"
            f"GlobalKnownHostsFile none\nIdentityFile {folder}/user_key\nIdentitiesOnly yes\n"
            "IdentityAgent none\nBatchMode yes\nKexAlgorithms curve25519-sha256\n"
        )

    def add(self, name):
        self.hosts.append(Host(self, name))
        return self.hosts[-1]

    @property
    def file(self):
        path = self.folder / "hosts"
        path.write_text("".join(f"1/{host.login}\n" for host in self.hosts))
        return path


@pytest.fixture
def network(tmp_path_factory):
    if os.geteuid() == 0:  # root's sshd does not start without this empty folder
        Path("/run/sshd").mkdir(0o755, exist_ok=True)
    network = Network(tmp_path_factory.mktemp("network"))
    yield network
    for host in network.hosts:
        host.pull_the_plug()
        host.reserved.close()


def by_name(summary):
    return {entry["host"].split()[-1]: entry for entry in summary["hosts"]}


def so_far(folder, name):
    path = folder / "heapproof-out/summary.json"
    entries = by_name(json.loads(path.read_text())) if path.exists() else {}
    return entries.get(name, {"calls": 0, "problem": None})


def test_hosts_findings_are_merged_and_reproduce_here(network, heapproof, allocator, reproduce):
    one, two, _ = network.add("one").start(), network.add("two").start(), network.add("absent")
    source = allocator("DIRTY", "PRODUCT", name="my sources {}/heap.h")
    source.with_name("main.c").write_text("#include <heap.h>\n")
    target = [source.with_name("main.c"), "-I", source.parent]
    run = heapproof("fuzz", *target, "--hosts", network.file, "--time", 1, "--out", "o ut{}")
    run.out = run.out.with_name("o ut{}")
    assert run.status == 1, run.output
    assert sorted(f["kind"] for f in run.summary["findings"]) == ["calloc-dirty", "impossible-size"]
    hosts = by_name(run.summary)
    assert hosts["one"]["calls"] > 0 and hosts["two"]["calls"] > 0 and hosts["one"]["jobs"] == 1
    assert run.summary["calls"] == hosts["one"]["calls"] + hosts["two"]["calls"]
    assert "absent: did not run" in run.output and "Connection refused" in run.output
    assert any((run.out / "corpus").iterdir())
    assert "calloc-dirty: " in reproduce(run.out / "findings/calloc-dirty-1").stderr
    wait_until(lambda: one.is_clean() and two.is_clean())


def test_a_lost_host_ctrl_c_and_resuming(network, background, allocator, tmp_path):
    stays, goes = network.add("stays").start(), network.add("goes").start()
    campaign = background(allocator(), ONE_BUILD, "--hosts", network.file)
    wait_until(lambda: so_far(tmp_path, "goes")["calls"] and so_far(tmp_path, "stays")["calls"])
    goes.pull_the_plug()
    wait_until(lambda: so_far(tmp_path, "goes")["problem"])
    before = so_far(tmp_path, "stays")["calls"]
    wait_until(lambda: so_far(tmp_path, "stays")["calls"] > before)
    campaign.process.send_signal(signal.SIGINT)
    output, _ = campaign.process.communicate(timeout=120)
    assert campaign.process.returncode == 0 and "goes: lost after" in output
    assert so_far(tmp_path, "goes")["calls"] > 0
    wait_until(lambda: stays.is_clean() and not campaign.children())

    corpus = {file.name for file in tmp_path.glob("heapproof-out/corpus/*")}
    resumed = background(allocator(), ONE_BUILD, "--hosts", network.file)
    wait_until(lambda: corpus <= {file.name for file in stays.scratch.glob("*/corpus/*")})
    resumed.process.kill()
    wait_until(lambda: stays.is_clean() and not resumed.children())


def test_a_host_that_comes_back_is_used_again(network, background, allocator, tmp_path):
    host = network.add("host").start("afl-fuzz")
    campaign = background(allocator(), ONE_BUILD, "--hosts", network.file, "--engine", "afl")
    wait_until(lambda: any(tmp_path.glob("heapproof-out/corpus/*")))
    first = set(host.scratch.iterdir())
    host.kill_sessions()
    wait_until(lambda: any(any(folder.glob(".work/afl-*/*/queue/*,src:*"))
                           for folder in set(host.scratch.iterdir()) - first))
    host.pull_the_plug()
    output, _ = campaign.process.communicate(timeout=120)
    assert campaign.process.returncode == 2 and "every host was lost" in output


def test_it_cannot_run_if_no_host_does(network, heapproof, allocator):
    network.add("absent")
    network.add("lacks-afl").start()
    run = heapproof("fuzz", allocator(), ONE_BUILD, "--hosts", network.file, "--engine", "afl")
    assert run.status == 2 and "no host ran" in run.output
    assert "afl-fuzz" in by_name(run.summary)["lacks-afl"]["problem"]
    assert 'errors="1"' in (run.out / "junit.xml").read_text()


@pytest.mark.parametrize("ending", ["exit 0", "kill -TERM 0"])
def test_a_signal_does_not_interrupt_the_cleaning_of_a_host(tmp_path, ending):
    """Both parallel and sshd signal a job that is ending, so one signal can follow another."""
    scratch, remove = tmp_path / "scratch", tmp_path / "bin/rm"
    scratch.mkdir()
    remove.parent.mkdir()
    remove.write_text(f'#!/bin/sh\nkill -TERM 0\nexec {shutil.which("rm")} "$@"\n')
    remove.chmod(0o755)
    (tmp_path / "host.sh").write_text(f'touch "$TMPDIR/../ran"; {ending}\n')
    bundle = subprocess.check_output(["tar", "-czf", "-", "host.sh"], cwd=tmp_path)
    settings = {"TMPDIR": str(scratch), "PATH": f"{remove.parent}:{os.environ['PATH']}"}
    subprocess.run(["sh", "-c", UNPACK_AND_RUN], input=bundle, env=settings, start_new_session=True)
    assert (tmp_path / "ran").exists() and not any(scratch.iterdir())

"""The file that --hosts reads, and the reports that hosts send."""
import base64
import io
import random
import tarfile

import pytest

from heapproof_cli.campaign.folders import Folders
from heapproof_cli.campaign.hosts.logins import Login, read_logins
from heapproof_cli.campaign.hosts.reports import REPORT, merge_report
from heapproof_cli.errors import CannotRun

TYPED = "# ours\n\n  8/a.example # big\n4//opt/ssh\t-J x,,y me@b:22, :\na.example\n[::1]:2\n"


@pytest.fixture
def read(tmp_path):
    def parse(content):
        (tmp_path / "hosts").write_bytes(content)
        return read_logins(tmp_path / "hosts")

    return parse


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_as_people_save_it(read, encoding, newline):
    assert read(TYPED.replace("\n", newline).encode(encoding)) == (
        Login("a.example", 8), Login("/opt/ssh -J x,y me@b:22", 4), Login(":"), Login("[::1]:2"))


def test_a_group_alone_chooses_its_hosts(read):
    assert read(b"@fast+new/2/a\n@slow/b\nc\n@new\n@c\n") == (Login("a", 2), Login("c"))


def test_a_password_is_never_shown():
    assert Login("ssh -p 2 me:secret@a:22").name == "ssh -p 2 me@a:22"


@pytest.mark.parametrize("content, cause", [
    (b"# none\n", "0 hosts"), (b"a\nb/c\n", "hosts:2"), (b"0/a", "0 cores"), (b"-v", "hosts:1"),
    (b"a" * (2 << 20), "MiB"), (b",".join(b"h%d" % n for n in range(201)), "201 hosts"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_file_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(CannotRun, match=cause):
        read(content)


def test_any_text_gives_hosts_or_an_error(read):
    luck, pieces = random.Random(1), [bytes([b]) for b in b"a1/@+:,\\# \n\r\0[]-\xff"]
    for _ in range(300):
        try:
            logins = read(b"".join(luck.choices(pieces, k=luck.randrange(12))))
        except CannotRun:
            continue
        assert all(login.text and "\n" not in login.text for login in logins)


def report(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return REPORT + base64.b64encode(packed.getvalue())


def test_a_damaged_report_writes_nothing_wrong(tmp_path):
    folders = Folders(tmp_path / "out")
    folders.create()
    content = random.Random(1).randbytes(300)
    line = report({"totals": bytes(48), "./corpus/a": content, "../stray": b"x"})
    for length in range(len(line) + 1):
        assert len(merge_report(line[:length], folders)[1]) <= 1
    assert [file.read_bytes() for file in folders.corpus.iterdir()] == [content]
    assert not list(tmp_path.rglob("stray"))

"""heapproof build, for people who drive the engines themselves."""
import os
import re
import shutil
import subprocess
import zipfile

ONE_BUILD = "-UNDEBUG"


def commands_in(run):
    assert run.status == 0, run.output
    return [line[4:].strip() for line in run.output.splitlines() if line.startswith("run ")]


def shell(command, folder, **settings):
    return subprocess.run(command, shell=True, cwd=folder, env=os.environ | settings, timeout=200,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")


def keep_only_the_empty_seed(folder):
    for seed in folder.glob("*_seed_corpus/*"):
        if seed.stat().st_size > 4:
            seed.unlink()


def test_both_programs_run_elsewhere_and_their_crashes_replay(heapproof, allocator, tmp_path):
    run = heapproof("build", allocator("OVERLAP"), ONE_BUILD, "--out", "my out")
    libfuzzer, afl = commands_in(run)
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    out = (tmp_path / "my out").rename(elsewhere / "my out")
    with zipfile.ZipFile(out / "my_malloc_seed_corpus.zip") as archive:
        assert set(archive.namelist()) == set(os.listdir(out / "my_malloc_seed_corpus"))
        assert len(archive.namelist()) > 20
    allocator().unlink()

    keep_only_the_empty_seed(out)  # so that the mutators must do the work
    assert shell(afl, elsewhere, AFL_BENCH_UNTIL_CRASH="1").returncode == 0
    assert "overlap: call" in shell(libfuzzer, elsewhere).stdout
    crashes = tmp_path / "crashes"
    shutil.copytree(out / "my_malloc-afl-out/default/crashes", crashes)
    shutil.copy(*elsewhere.glob("crash-*"), crashes)
    count = len([*crashes.glob("id:*"), *crashes.glob("crash-*")])
    replay = heapproof("replay", crashes, allocator("OVERLAP"), ONE_BUILD)
    assert count >= 2 and replay.status == 1
    # One trace may have two: a block of size 0 that shares its address does not end it.
    _, *shown = re.split(rf"^{re.escape(str(crashes))}/.*:$", replay.output, flags=re.M)
    assert len(shown) == count and all("overlap: call" in text for text in shown), replay.output


def test_no_build_replaces_a_file_of_the_users(heapproof, allocator, tmp_path):
    mine = tmp_path / "my_malloc-measured-libfuzzer"
    mine.write_text("mine")
    run = heapproof("build", allocator(), ONE_BUILD, "--max-steps", 900, "--engine", "libfuzzer",
                    "--out", ".")
    assert run.status == 2 and "in the way" in run.output and mine.read_text() == "mine"


def test_lost_memory_is_in_its_crash_file(heapproof, allocator, tmp_path):
    source = allocator("LEAK")
    [command] = commands_in(heapproof("build", source, ONE_BUILD, "--engine", "libfuzzer"))
    keep_only_the_empty_seed(tmp_path / "heapproof-out")
    assert "lost-memory: " in shell(f"{command} -seed=1", tmp_path).stdout
    [crash] = tmp_path.glob("crash-*")
    assert "lost-memory: " in shell(f"heapproof-out/my_malloc-libfuzzer {crash}", tmp_path).stdout
    assert "lost-memory: " in heapproof("replay", crash, source, ONE_BUILD).output


def test_a_program_finds_a_bug_without_seeds(heapproof, allocator, tmp_path):
    commands_in(heapproof("build", allocator("OVERLAP"), ONE_BUILD, "--engine", "libfuzzer"))
    program = "heapproof-out/my_malloc-libfuzzer -max_len=49216 -seed=1"
    assert "overlap: call" in shell(program, tmp_path).stdout


def test_a_hang_aborts_and_a_slow_call_does_not(heapproof, allocator, tmp_path):
    source = allocator()
    # Each tick of the watchdog ends one pause, and counts as 5 ms on any machine.
    naps = "for (size_t naps = 0; naps < size; naps++) pause();"
    source.write_text(source.read_text().replace("(void)size;", naps))
    commands_in(heapproof("build", source, ONE_BUILD, "--engine", "libfuzzer"))

    def run_malloc(size):
        call = bytes(4) + size.to_bytes(8, "little") + bytes(8)
        (tmp_path / "input").write_bytes(b"\x89HP\x01" + bytes(28) + call)
        return shell("heapproof-out/my_malloc-libfuzzer input", tmp_path)

    assert run_malloc(120).returncode == 0
    assert "hang: call 1" in run_malloc(100_000).stdout


def test_a_library_goes_with_its_program(heapproof, allocator, tmp_path):
    library = tmp_path / "libmine.so"
    subprocess.run(["gcc", "-shared", "-fPIC", "-fno-builtin", allocator("PRODUCT"), "-o", library],
                   check=True)
    [command] = commands_in(heapproof("build", library, "--engine", "libfuzzer"))
    library.unlink()
    assert "impossible-size: " in shell(command, tmp_path).stdout
    assert any(tmp_path.glob("crash-*"))


def test_different_findings_abort_with_different_stacks(heapproof, allocator, tmp_path):
    source = allocator("OVERLAP", "PRODUCT")
    commands_in(heapproof("build", source, ONE_BUILD, "--engine", "libfuzzer"))
    program = "heapproof-out/my_malloc-libfuzzer"
    seeds = sorted(tmp_path.glob("heapproof-out/*_seed_corpus/*"))
    outputs = {}
    while len(outputs) < 2:
        seed = seeds.pop()
        output = shell(f"{program} {seed}", tmp_path).stdout
        for kind in re.findall(r"^([a-z-]+): call", output, re.M):
            outputs.setdefault(kind, seed)
    stacks = {kind: shell(f"gdb -batch -ex 'handle SIG34 nostop noprint' -ex run -ex backtrace "
                          f"--args {program} {seed}", tmp_path).stdout
              for kind, seed in outputs.items()}
    assert "broke_OVERLAP" in stacks["overlap"] and "during_" in stacks["overlap"]
    assert "broke_PRODUCT_WRAPS" in stacks["impossible-size"]
    assert "during_CALLOC" in stacks["impossible-size"]

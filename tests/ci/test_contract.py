"""OSS-Fuzz's build contract, with the flags and options of its base-builder and base-runner."""
import os
import subprocess
import sys
import zipfile

import pytest

from heapproof_cli.paths import ROOT, cache_dir

BASE = "-O1 -fno-omit-frame-pointer -gline-tables-only -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"
CHECKS = "array-bounds,bool,builtin,enum,integer-divide-by-zero,null,object-size,shift,vla-bound"
SANITIZERS = {
    "address": "-fsanitize=address -fsanitize-address-use-after-scope -fsanitize=fuzzer-no-link",
    "undefined": f"-fsanitize={CHECKS},unsigned-integer-overflow -fno-sanitize-recover={CHECKS} "
    "-fsanitize=fuzzer-no-link",
}
RUNNER = {"ASAN_OPTIONS": "detect_leaks=1:detect_stack_use_after_return=1:handle_abort=1:"
          "handle_segv=1:handle_sigill=1:symbolize=0:use_sigaltstack=1"}


def contract(folder, flags, **more):
    (folder / "out").mkdir(exist_ok=True)
    return os.environ | {
        "CC": "clang", "CXX": "clang++", "CFLAGS": f"{BASE} {flags}", "CXXFLAGS": f"{BASE} {flags}",
        "LIB_FUZZING_ENGINE": "-fsanitize=fuzzer", "OUT": str(folder / "out"), **more,
    }


def fuzz(program, *arguments):
    corpus = program.with_name("corpus")
    with zipfile.ZipFile(f"{program}_seed_corpus.zip") as archive:
        archive.extractall(corpus)
    return subprocess.run([program, "-seed=1", *arguments, corpus], cwd=program.parent, text=True,
                          env=os.environ | RUNNER, capture_output=True, timeout=200)


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def test_this_projects_build_script(tmp_path):
    # The image's Python has neither of these.
    for package in ("rich", "jinja2"):
        (tmp_path / f"{package}.py").write_text("raise SystemExit('not in the image')")
    script(tmp_path / "bin/python3", f'PYTHONPATH={tmp_path} exec {sys.executable} "$@"')
    cache_dir().mkdir(parents=True, exist_ok=True)
    (tmp_path / "heapproof").symlink_to(cache_dir())  # saves compiling the harness again
    environment = contract(tmp_path, SANITIZERS["address"], WORK=str(tmp_path), TARGETS="reference",
                           PATH=f"{tmp_path}/bin:{os.environ['PATH']}")
    subprocess.run([ROOT / ".clusterfuzzlite/build.sh"], cwd=ROOT, env=environment, check=True)

    out = tmp_path / "out"
    programs = [file for file in out.iterdir() if os.access(file, os.X_OK)]
    assert programs == [out / "reference"] and (out / "reference.options").exists()
    done = fuzz(out / "reference", "-runs=60")
    assert done.returncode == 0 and "8-bit counters" in done.stderr, done.stderr
    code = (out / "reference").read_bytes()
    assert b"__asan_init" in code and b"libatomic.so" not in code


@pytest.mark.parametrize("sanitizer", SANITIZERS)
def test_the_flags_choose_the_sanitizer(heapproof, allocator, tmp_path, sanitizer):
    source = allocator()
    (tmp_path / "include").mkdir()
    (tmp_path / "include/bugs.h").write_text("#define BUG_OVERLAP\n")
    source.write_text(f"#include <bugs.h>\n{source.read_text()}")
    environment = contract(tmp_path, f"{SANITIZERS[sanitizer]} -Iinclude")
    assert heapproof("build", source, "--name", "mine", env=environment).status == 0
    assert (b"__asan_init" in (tmp_path / "out/mine").read_bytes()) == (sanitizer == "address")
    stubs = subprocess.check_output(["objdump", "-d", "-j", ".plt", tmp_path / "out/mine"])
    assert b"@plt" in stubs and b"<__asan" not in stubs
    assert "overlap: call" in fuzz(tmp_path / "out/mine").stderr
    assert any(tmp_path.glob("out/crash-*"))


def test_it_links_any_engine_with_cxx(heapproof, allocator, tmp_path):
    (tmp_path / "engine.cc").write_text(
        '#include <iostream>\nextern "C" int LLVMFuzzerTestOneInput(const char *, size_t);\n'
        'int main() { std::cout << ENGINE << LLVMFuzzerTestOneInput("\\x89HP\\1", 4); }\n')
    cxx = script(tmp_path / "my-cxx", 'exec clang++ -DENGINE=\'"mine"\' "$@"')
    environment = contract(tmp_path, "", CXX=cxx, LIB_FUZZING_ENGINE="engine.cc")
    assert heapproof("build", allocator(), env=environment).status == 0
    assert subprocess.check_output(tmp_path / "out/my_malloc") == b"mine0"


@pytest.mark.parametrize("flags, arguments, cause", [
    ("-fsanitize=memory", [], "memory sanitizer"),
    ("-m32", ["--bits", 64], "$CFLAGS build for 32"),
    ("-DA='", [], "$CFLAGS: No closing quotation"),
    ("", ["glibc"], "prebuilt library"),
    ("", ["--name", "a.b"], "letters, digits"),
])
def test_what_cannot_work_is_refused(heapproof, tmp_path, flags, arguments, cause):
    run = heapproof("build", *arguments, env=contract(tmp_path, flags))
    assert run.status == 2 and cause in run.output and not os.listdir(tmp_path / "out")

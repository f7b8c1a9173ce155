"""The examples in the manuals of the family build and run as shown."""
import re
import subprocess

import pytest

from heapproof_cli.paths import ALLOCATOR

NAMES = ["arena", "aligned", "buddy"]


@pytest.mark.parametrize("name", NAMES)
def test_the_example(tmp_path, name):
    page = (ALLOCATOR.parent / f"docs/{name}.md").read_text()
    example, command = re.search(r"```c\n(.*?)```\s+(cc [^\n]*)", page, re.S).groups()
    (tmp_path / "example.c").write_text(example)
    (tmp_path / "allocator").symlink_to(ALLOCATOR)
    subprocess.run(f"{command} && ./a.out", shell=True, cwd=tmp_path, check=True)


def test_the_headers_work_from_cpp(tmp_path):
    (tmp_path / "user.cpp").write_text("""
        #include <heapproof/aligned.h>
        #include <heapproof/arena.h>
        #include <heapproof/buddy.h>
        int main() {
            hp_buddy buddy;
            hp_arena arena;
            hp_aligned aligned;
            hp_backing nothing = {};
            return hp_arena_init(&arena, nullptr, 0) || hp_buddy_init(&buddy, nullptr, 0) ||
                   hp_aligned_init(&aligned, &nothing, 16);
        }
    """)
    sources = [path for name in NAMES for path in ALLOCATOR.glob(f"{name}/*.c")]
    subprocess.run(["gcc", f"-I{ALLOCATOR / 'include'}", "user.cpp", *sources], cwd=tmp_path,
                   check=True)
    subprocess.run([tmp_path / "a.out"], check=True)

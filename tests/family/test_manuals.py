"""The examples in the manuals of the small allocators build and run as shown."""
import re
import subprocess

import pytest

from heapproof_cli.paths import ALLOCATOR


@pytest.mark.parametrize("name", ["arena", "aligned"])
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
        int main() {
            hp_arena arena;
            hp_aligned aligned;
            hp_backing nothing = {};
            return hp_arena_init(&arena, nullptr, 0) || hp_aligned_init(&aligned, &nothing, 16);
        }
    """)
    subprocess.run(["gcc", f"-I{ALLOCATOR / 'include'}", "user.cpp", ALLOCATOR / "arena/arena.c",
                    ALLOCATOR / "aligned/aligned.c"], cwd=tmp_path, check=True)
    subprocess.run([tmp_path / "a.out"], check=True)

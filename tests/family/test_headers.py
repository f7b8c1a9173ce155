"""The headers of the small allocators work from C++."""
import subprocess

from heapproof_cli.paths import ALLOCATOR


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
    sources = [path for name in ("arena", "aligned", "buddy")
               for path in ALLOCATOR.glob(f"{name}/*.c")]
    subprocess.run(["gcc", f"-I{ALLOCATOR / 'include'}", "user.cpp", *sources], cwd=tmp_path,
                   check=True)
    subprocess.run([tmp_path / "a.out"], check=True)

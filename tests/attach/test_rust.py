"""Rust files and crates, under Debian's rustc and under the one on PATH."""
import os
import subprocess

from heapproof_cli.paths import ROOT

HEAP = (ROOT / "examples/rust/heap.rs").read_text()
DEBIAN = os.environ | {"RUSTC": "/usr/bin/rustc", "CARGO": "/usr/bin/cargo"}
MANIFEST = '[package]\nname = "my-heap"\nversion = "0.1.0"\nedition = "2021"\n'
ADAPTER = """
use std::alloc::{GlobalAlloc, Layout};
#[no_mangle]
pub unsafe extern "C" fn target_malloc(size: usize) -> *mut u8 {
    my_heap::HEAP.alloc(Layout::from_size_align(size.clamp(1, 1 << 20), 8).unwrap())
}
"""
LOCKED = """
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::{Mutex, Once};
static LIVE: Mutex<usize> = Mutex::new(0);
static START: Once = Once::new();
static mut LIMIT: usize = 0;
struct Counting;
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        START.call_once(|| LIMIT = 4096);
        if layout.size().max(layout.align()) > LIMIT {
            return std::ptr::null_mut();
        }
        *LIVE.lock().unwrap() += 1;
        System.alloc(layout)
    }
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        *LIVE.lock().unwrap() -= 1;
        System.dealloc(block, layout)
    }
}
#[global_allocator]
static COUNTING: Counting = Counting;
fn main() {}
"""


def crate(tmp_path, file, text):
    (tmp_path / "my crate/src").mkdir(parents=True)
    (tmp_path / "my crate/Cargo.toml").write_text(MANIFEST)
    (tmp_path / "my crate/src" / file).write_text(text)
    return tmp_path / "my crate"


def test_a_panic_is_a_finding_with_its_line(heapproof, tmp_path):
    (tmp_path / "heap.rs").write_text(HEAP.replace("class >= CLASSES", "class > CLASSES"))
    line = HEAP[:HEAP.index("state.lists[class];")].count("\n") + 1
    run = heapproof("fuzz", "heap.rs", "--first", "--time", 120)
    [finding] = run.summary["findings"]
    assert "it panicked: index out of bounds" in finding["message"]
    assert (finding["places"][0]["file"], finding["places"][0]["line"]) == ("heap.rs", line)
    assert finding["suspects"][0]["file"] == "heap.rs"
    assert "runs in" in finding["suspects"][0]["why"]

    (tmp_path / "heap.rs").write_text(HEAP)
    subprocess.run(["make", "-C", run.out / finding["folder"]], env=DEBIAN, check=True)


def test_a_crate_with_an_adapter_has_coverage_and_is_left_as_it_was(heapproof, tmp_path):
    public = HEAP.replace("#[global_allocator]\n", "pub ").replace("struct Heap", "pub struct Heap")
    folder = crate(tmp_path, "lib.rs", public)
    (tmp_path / "mine.rs").write_text(ADAPTER)
    run = heapproof("fuzz", folder, "mine.rs", "--time", 0.3, env=DEBIAN)
    assert run.status == 0 and " edges" in run.output, run.output
    [file] = [file for file in run.summary["coverage"] if file["file"] == "my crate/src/lib.rs"]
    assert len(file["unreached"]) < file["lines"] / 2
    assert any("= *block.cast()" in line["text"] for line in file["unreached"])  # it never frees
    assert sorted(entry.name for entry in folder.iterdir()) == ["Cargo.toml", "src"]


def test_the_standard_locks_order_threads_and_their_lack_is_a_race(heapproof, tmp_path):
    folder = crate(tmp_path, "main.rs", LOCKED)
    run = heapproof("fuzz", folder, "--threads", 4, "--time", 1)
    assert run.status == 0 and "libc's malloc (simulated)" in run.output, run.output

    racy = LOCKED.replace("START.call_once(|| LIMIT = 4096)", "LIMIT += 99")
    (folder / "src/main.rs").write_text(racy)
    (tmp_path / "two.txt").write_text("thread 0: a = malloc 8\nthread 1: b = malloc 8\n")
    run = heapproof("replay", "two.txt", folder, "--threads", 2, env=DEBIAN)
    assert run.status == 1 and "race: " in run.output, run.output


def test_a_global_allocator_that_is_configured_out_is_not_tested(heapproof, tmp_path):
    (tmp_path / "heap.rs").write_text(HEAP.replace("#[global_a", "#[cfg(test)]\n#[global_a"))
    run = heapproof("fuzz", "heap.rs")
    assert run.status == 2 and "has no #[global_allocator]" in run.output


AS_CARGO_BUILDS = """
use std::alloc::{GlobalAlloc, Layout, System};
struct Seat;
impl Drop for Seat {
    fn drop(&mut self) {
        panic!("a destructor ran");
    }
}
thread_local!(static SEAT: Seat = Seat);
struct Heap;
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        SEAT.with(|_| System.alloc(layout))
    }
    #[cfg(all(feature = "fast", configured))]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        System.alloc(layout).add(helper::PATCHED)
    }
    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}
#[global_allocator]
static HEAP: Heap = Heap;
fn main() {}
"""


def test_a_program_gets_its_features_flags_patches_and_destructors(heapproof, tmp_path):
    folder = crate(tmp_path, "main.rs", AS_CARGO_BUILDS)
    for name, text in {
        "my crate/Cargo.toml": MANIFEST + '[features]\ndefault = ["fast"]\nfast = []\n'
        '[dependencies]\nhelper = "0.1"\n[patch.crates-io]\nhelper = { path = "../fork" }\n',
        ".cargo/config.toml": 'build.rustflags = ["--cfg", "configured"]\nnet.offline = true\n',
        "my crate/rust-toolchain": "1.0.0",  # one compiler must still build everything
        "fork/Cargo.toml": MANIFEST.replace("my-heap", "helper"),
        "fork/src/lib.rs": "pub const PATCHED: usize = 8;",
        "traces/1.txt": "choice 1\nmemalign 64 8\n",
        "traces/2.txt": "thread 1: malloc 8\nthread 1: exit\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    output = heapproof("replay", "traces", folder, "--threads", 2).output
    assert "call 1 returned a" in output and "at my crate/src/main.rs:6 in drop" in output, output
    assert {entry.name for entry in folder.iterdir()} == {"Cargo.toml", "rust-toolchain", "src"}


def test_a_new_thread_has_fresh_thread_locals_in_the_standard_library_too(heapproof, tmp_path):
    (tmp_path / "mine.rs").write_text("""
#[no_mangle]
pub extern "C" fn target_malloc(size: usize) -> *mut u8 {
    std::thread::current().unpark();
    Box::leak(vec![0u64; size.min(64)].into_boxed_slice()).as_mut_ptr().cast()
}
""")
    (tmp_path / "t.txt").write_text("thread 1: a = malloc 8\nthread 1: exit\n" * 2)
    run = heapproof("replay", "t.txt", "mine.rs", "--threads", 2, env=DEBIAN)
    assert run.status == 0, run.output

"""The CMake targets, from the sources and once installed."""
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("way", [f'add_subdirectory("{ROOT}" heapproof)',
                                 "find_package(heapproof REQUIRED)"], ids=["sources", "installed"])
def test_a_cxx_program_links_the_heap(way, installed, run, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.13)
        project(user C CXX)
        {way}
        add_executable(user "{ROOT}/tests/ports/pmr_program.cpp")
        target_compile_features(user PRIVATE cxx_std_17)
        target_link_libraries(user heapproof::heap)
        foreach(port freertos newlib picolibc)
            get_target_property(source heapproof::${{port}} INTERFACE_SOURCES)
            file(READ "${{source}}" text)
        endforeach()
    """)
    run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={installed.prefix}", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    run(tmp_path / "build/user")
    assert {path.name for path in tmp_path.rglob("*.c.o")} == {
        f"{path.name}.o" for path in ROOT.glob("allocator/heap/*.c")}

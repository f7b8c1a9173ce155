"""install.py install|uninstall, with PREFIX, DESTDIR and LIBDIR in the environment.

The command finds its files beside its own real path, so they keep the checkout's layout.
"""
import importlib
import json
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from heapproof_cli import VERSION
from heapproof_cli.errors import CannotRun
from heapproof_cli.main import main
from heapproof_cli.output import require_ours
from heapproof_cli.paths import ROOT
from manual import man_page

SOURCES = ["allocator", "corpus", "examples", "fuzz", "ports", "proofs"]
SCRIPTS = ["scripts/heapproof", "scripts/heapproof_cli", "scripts/setup", "scripts/setup-provers"]
DOCUMENTS = ["docs", "README.md", "CHANGELOG.md", "CONTRIBUTING.md", "LICENSE", ".clusterfuzzlite",
             ".github"]
LEFT_OVER = re.compile(r"\..*|.*~|__pycache__|heapproof-out")


def folder_named(variable: str, default: Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get(variable) or default)))


PREFIX = folder_named("PREFIX", Path("/usr/local"))
LIBDIR = folder_named("LIBDIR", PREFIX / "lib")
DESTDIR = folder_named("DESTDIR", Path("/"))
HOME = PREFIX / "share/heapproof"
DOCS = PREFIX / "share/doc/heapproof"
COMMAND = PREFIX / "bin/heapproof"
RECORD = HOME / "installed.json"  # so that uninstalling removes just what was installed
# The manual refers to the sources by relative paths.
LINKS = {DOCS / name: HOME / name for name in SOURCES} | {
    COMMAND: HOME / "scripts/heapproof",
    HOME / "heapproof-config.cmake": HOME / "ports/heapproof-config.cmake",  # for find_package
}


def staged(path: Path) -> Path:
    return DESTDIR / path.relative_to("/")


def copies(source: Path, names: list[str], target: Path) -> dict[Path, Path]:
    return {target / file.relative_to(source): file
            for top in (source / name for name in names) for file in [top, *top.rglob("*")]
            if file.is_file() and not any(map(LEFT_OVER.fullmatch, file.relative_to(top).parts))}


def pkg_config() -> str:
    def escaped(path: Path) -> str:
        return re.sub(r"""([\s"'\\#])""", r"\\\1", str(path))

    return (f"prefix={escaped(PREFIX)}\nincludedir=${{prefix}}/include\n"
            f"libdir={escaped(LIBDIR)}\n\n"
            "Name: heapproof\nDescription: Small allocators with proved contracts\n"
            f"Version: {VERSION}\nCflags: -I${{includedir}}\nLibs: -L${{libdir}} -lheapproof\n")


def contents() -> dict[Path, Path | str]:
    """Each file's place, and its original or its text."""
    completion = importlib.import_module("argcomplete").shellcode(["heapproof"])
    return {
        **copies(ROOT, SOURCES + SCRIPTS, HOME),
        **copies(ROOT, DOCUMENTS, DOCS),
        **copies(ROOT / "allocator/include", ["heapproof"], PREFIX / "include"),
        **copies(ROOT / "build", ["amalgamation", "reading"], HOME),
        **copies(ROOT / "build", ["libheapproof.a", "libheapproof-malloc.so"], LIBDIR),
        LIBDIR / "pkgconfig/heapproof.pc": pkg_config(),
        PREFIX / "share/man/man1/heapproof.1": man_page(str(DOCS / "README.md")),
        PREFIX / "share/bash-completion/completions/heapproof": completion,
    }


def uninstall() -> None:
    record = json.loads(staged(RECORD).read_text())
    for file in [*record["files"], RECORD]:
        staged(Path(file)).unlink(missing_ok=True)
    for folder in sorted(record["folders"], reverse=True):
        with suppress(OSError):  # it now holds someone else's files
            staged(Path(folder)).rmdir()


def install() -> None:
    files = contents()
    ours = json.loads(staged(RECORD).read_text())["files"] if staged(RECORD).exists() else []
    if not ours and staged(HOME / "scripts").exists():
        raise CannotRun(f"{staged(HOME)} holds a checkout or a package: choose another PREFIX")
    for file in [*files, *LINKS]:
        if str(file) not in ours:
            require_ours(staged(file), signature=None)
    if ours:
        uninstall()  # a source that is left from another version would be compiled in
    folders = {folder for file in [*files, *LINKS] for folder in file.parents
               if not staged(folder).exists()}
    os.umask(0o022)
    staged(HOME).mkdir(parents=True, exist_ok=True)
    staged(RECORD).write_text(json.dumps({"files": sorted(map(str, [*files, *LINKS])),
                                          "folders": sorted(map(str, folders))}, indent=0))
    for file in map(staged, [*files, *LINKS]):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)  # a running program may have it mapped
    for file, origin in files.items():
        data = origin.read_bytes() if isinstance(origin, Path) else os.fsencode(origin)
        staged(file).write_bytes(data)
        staged(file).chmod(0o755 if data.startswith(b"#!") else 0o644)
    for link, target in LINKS.items():
        real_folder = staged(link.parent).resolve()  # bin may itself be a link
        staged(link).symlink_to(os.path.relpath(staged(target).resolve(), real_folder))


def run() -> int:
    if sys.argv[1] == "install":
        install()
        print(f"installed {staged(COMMAND)}; `heapproof doctor` says which tools it still needs")
    elif staged(RECORD).exists():
        uninstall()
    else:
        print(f"make install has put nothing under {staged(PREFIX)}")
    return 0


if __name__ == "__main__":
    sys.exit(main(run))

"""The Rust of a target: crates for cargo to build, and files that rustc compiles on top of them."""
import json
import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import CannotRun
from ..tools import output_of

MANIFEST = "Cargo.toml"
GLOBAL_ALLOCATOR = re.compile(rb"^\s*#\[(cfg_attr\(.*)?global_allocator", re.MULTILINE)
OWN_ADAPTER = re.compile(rb"^[^/\n]*\bfn\s+target_malloc\b", re.MULTILINE)


@dataclass(frozen=True)
class Package:
    folder: Path
    workspace: Path
    built: str  # the option that tells cargo which of its crates to build
    crate: str


@dataclass(frozen=True)
class RustCode:
    named: tuple[Path, ...]  # on the command line
    packages: tuple[Package, ...]
    # Each becomes a crate that is named after it, and that may use all those before it.
    files: tuple[Path, ...]

    @property
    def sources(self) -> list[Path]:
        return [file for path in self.named
                for file in (sorted(path.glob("src/**/*.rs")) if path.is_dir() else [path])]

    def mentions(self, pattern: re.Pattern[bytes]) -> bool:
        return any(pattern.search(file.read_bytes()) for file in self.sources)


def is_rust(word: str) -> bool:
    path = Path(word)
    return (path / MANIFEST).is_file() or (
        path.is_file() and (path.suffix == ".rs" or path.name == MANIFEST))


def package_in(folder: Path) -> Package:
    """Its program if that has the allocator, or else its library. This writes no Cargo.lock."""
    metadata = json.loads(output_of("cargo", "metadata", "--no-deps", "--format-version=1",
                                    "--offline", "--manifest-path", folder / MANIFEST))
    packages = {Path(each["manifest_path"]).parent.resolve(): each for each in metadata["packages"]}
    if folder.resolve() not in packages:
        raise CannotRun(f"{folder} is a workspace: name one of {', '.join(map(str, packages))}")
    crates = packages[folder.resolve()]["targets"]
    programs = [each for each in crates if "bin" in each["kind"]]
    libraries = [each for each in crates if any(kind.endswith("lib") for kind in each["kind"])]
    declaring = [each for each in programs
                 if GLOBAL_ALLOCATOR.search(Path(each["src_path"]).read_bytes())]
    for crate in declaring + libraries + programs:
        return Package(folder.resolve(), Path(metadata["workspace_root"]).resolve(),
                       "--lib" if crate in libraries else f"--bin={crate['name']}",
                       crate["name"].replace("-", "_"))
    raise CannotRun(f"{folder / MANIFEST} has neither a library nor a program")


def rust_code(words: list[str]) -> RustCode:
    paths = [Path(word).absolute() for word in words]
    named = list(dict.fromkeys(path.parent if path.name == MANIFEST else path for path in paths))
    # An adapter uses the other files, so it comes last.
    files = sorted(filter(Path.is_file, named), key=lambda f: b"target_" in f.read_bytes())
    return RustCode(tuple(named), tuple(map(package_in, filter(Path.is_dir, named))), tuple(files))

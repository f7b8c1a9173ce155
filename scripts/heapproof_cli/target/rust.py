"""The Rust of a target: crates for cargo to build, and files that rustc compiles on top of them."""
import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import CannotRun
from ..tools import require

MANIFEST = "Cargo.toml"
GLOBAL_ALLOCATOR = re.compile(rb"^\s*#\[(cfg_attr\(.*)?global_allocator", re.MULTILINE)
OWN_ADAPTER = re.compile(rb"^[^/\n]*\bfn\s+target_malloc\b", re.MULTILINE)


@dataclass(frozen=True)
class RustFile:
    """It becomes a crate that is named after it, and that may use all those before it."""

    path: Path
    edition: str = "2021"


@dataclass(frozen=True)
class RustCode:
    named: tuple[Path, ...]  # on the command line
    files: tuple[RustFile, ...]
    dependencies: tuple[str, ...]  # as lines of a Cargo.toml
    workspace: Path | None  # its Cargo.lock and its settings for cargo are used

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


def package_in(folder: Path) -> tuple[dict[str, Any], Path]:
    """What cargo says of it, and the folder of its workspace. This writes no Cargo.lock."""
    command = [require("cargo"), "metadata", "--no-deps", "--format-version=1", "--offline"]
    done = subprocess.run([*command, "--manifest-path", folder / MANIFEST], capture_output=True)
    if done.returncode != 0:
        raise CannotRun(f"cargo cannot read {folder}:\n{done.stderr.decode(errors='replace')}")
    metadata = json.loads(done.stdout)
    packages = {Path(each["manifest_path"]).parent.resolve(): each for each in metadata["packages"]}
    if folder.resolve() not in packages:
        raise CannotRun(f"{folder} is a workspace: name one of {', '.join(map(str, packages))}")
    return packages[folder.resolve()], Path(metadata["workspace_root"])


def dependency_line(name: str, **settings: object) -> str:
    """JSON writes strings, booleans and lists as TOML does."""
    cells = [f"{key.replace('_', '-')} = {json.dumps(value, ensure_ascii=False)}"
             for key, value in settings.items() if value is not None]
    return f"{name} = {{ {', '.join(cells)} }}"


def program_in(package: dict[str, Any], has_library: bool) -> RustFile | None:
    """A program cannot be a dependency, so its main file is compiled as a file of its own."""
    for target in package["targets"]:
        main = Path(target["src_path"])
        if "bin" in target["kind"] and (
                not has_library or GLOBAL_ALLOCATOR.search(main.read_bytes())):
            return RustFile(main, target["edition"])
    return None


def dependencies_of(package: dict[str, Any]) -> list[str]:
    return [
        dependency_line(each["name"], version=each["req"], path=each.get("path"),
                        features=each["features"], default_features=each["uses_default_features"])
        for each in package["dependencies"] if each["kind"] is None and not each["optional"]
    ]


def rust_code(words: list[str]) -> RustCode:
    paths = [Path(word).absolute() for word in words]
    named = list(dict.fromkeys(path.parent if path.name == MANIFEST else path for path in paths))
    programs, dependencies, workspaces = [], [], []
    for folder in filter(Path.is_dir, named):
        package, workspace = package_in(folder)
        workspaces.append(workspace)
        has_library = any({"lib", "rlib"} & set(each["kind"]) for each in package["targets"])
        dependencies += [dependency_line(package["name"], path=str(folder))] if has_library else []
        if program := program_in(package, has_library):
            programs.append(program)
            dependencies += dependencies_of(package)
        elif not has_library:
            raise CannotRun(f'{folder / MANIFEST}: add "rlib" to its crate-type')
    # An adapter uses the other files, so it comes last.
    files = sorted(filter(Path.is_file, named), key=lambda f: b"target_" in f.read_bytes())
    return RustCode(tuple(named), (*programs, *map(RustFile, files)),
                    tuple(dict.fromkeys(dependencies)), next(iter(workspaces), None))

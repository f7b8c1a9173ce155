"""What a host gets for one round: the compiled programs, the corpus, and host.sh to run them."""
import io
import shlex
import tarfile
from dataclasses import replace
from pathlib import Path

from ...builder.programs import Programs
from ...status import PAUSE_AT, STALLED_AT, STATUS
from ..engines import engine_launch
from ..folders import Folders

# Placeholders for the two arguments of a launch script.
NAME, SEED = "@name@", "@seed@"


class HostFolders(Folders):
    @property
    def out(self) -> Path:
        return self.shown


THERE = HostFolders(Path("."))


def launch_script(engine: str, programs: Programs) -> str:
    command, settings = engine_launch(engine, programs, THERE, SEED, NAME)
    if engine == "afl":
        command[0] = "afl-fuzz"  # the host's own
    words = [f"{name}={value}" for name, value in (programs.target.environment | settings).items()]
    line = shlex.join([*words, *command]).replace(NAME, "$1").replace(SEED, "$2")
    return f'exec env -i PATH="$PATH" LD_LIBRARY_PATH="${{LD_LIBRARY_PATH-}}" {line}\n'


def write_bundle(
    path: Path, engine: str, variants: list[Programs], folders: Folders, seed: int, seconds: float
) -> None:
    """The host stops by itself after `seconds`, in case it can no longer be told to."""
    with tarfile.open(path, "w:gz", compresslevel=1) as bundle:

        def add(name: Path | str, content: bytes, mode: int = 0o600) -> None:
            entry = tarfile.TarInfo(str(name))
            entry.size, entry.mode = len(content), mode
            bundle.addfile(entry, io.BytesIO(content))

        def add_folder(name: Path) -> None:
            entry = tarfile.TarInfo(str(name))
            entry.type, entry.mode = tarfile.DIRTYPE, 0o700
            bundle.addfile(entry)

        add("host.sh", Path(__file__).with_name("host.sh").read_bytes())
        plan = [len(variants), seed % 2**31, round(seconds), PAUSE_AT, STALLED_AT]
        add("plan", f"{' '.join(map(str, plan))}\n".encode())
        add("idle.status", bytes(STATUS.size))
        for number, programs in enumerate(variants):
            there = replace(programs, folder=Path(programs.variant.name))
            add(f"launch-{number}.sh", launch_script(engine, there).encode())
            add(f"unconfirmed-{number}", bytes(THERE.unconfirmed_inputs / programs.variant.name))
            add_folder(THERE.unconfirmed_inputs / programs.variant.name)
            for name, file in programs.carried(engine, there.program(engine)).items():
                add(name, file.read_bytes(), 0o700)
            if engine == "afl":
                add(there.afl_mutator, programs.afl_mutator.read_bytes())
        add_folder(THERE.corpus)
        # AFL++ reads one folder of inputs.
        corpus = THERE.seeds if engine == "afl" else THERE.corpus
        for source, folder in ((folders.seeds, THERE.seeds), (folders.corpus, corpus)):
            for file in filter(Path.is_file, source.iterdir()):
                add(folder / file.name, file.read_bytes())

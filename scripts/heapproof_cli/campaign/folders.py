"""The folders of a campaign under --out."""
import shlex
import zlib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Folders:
    shown: Path  # as the user wrote it

    @property
    def out(self) -> Path:
        return self.shown.absolute()

    def path_to(self, name: str) -> str:
        """As a word of a command."""
        return shlex.quote(str(self.shown / name))

    @property
    def corpus(self) -> Path:
        return self.out / "corpus"

    @property
    def unconfirmed_inputs(self) -> Path:
        """Inputs that broke a rule and wait for triage. They outlast a campaign that is killed."""
        return self.out / ".suspects"

    @property
    def work(self) -> Path:
        return self.out / ".work"

    @property
    def seeds(self) -> Path:
        return self.work / "seeds"

    @property
    def traces(self) -> list[Path]:
        """All that the campaign has kept, less those that hang."""
        inputs = {path.name: path for path in [*self.seeds.iterdir(), *self.corpus.iterdir()]
                  if path.is_file()}
        traces = [*inputs.values(), *self.out.glob("findings/*/*.txt")]
        return sorted(trace for trace in traces if not trace.parent.name.startswith("hang-"))

    def put(self, path: Path, content: bytes) -> None:
        """So that an engine or triage never reads half of it."""
        partial = self.work / "partial"
        partial.write_bytes(content)
        path.parent.mkdir(exist_ok=True)
        partial.replace(path)

    def save_for_triage(self, build: str, rule: str, content: bytes) -> None:
        """Under a name like those that the harness gives, without a signature or a length."""
        name = f"{rule}.0.0.{zlib.crc32(content)}.raw"
        self.put(self.unconfirmed_inputs / build / name, content)

    def create(self) -> None:
        for folder in (self.corpus, self.unconfirmed_inputs, self.seeds, self.out / "findings"):
            folder.mkdir(parents=True, exist_ok=True)

"""Fetching the public packages that the benchmarks run on."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import platformdirs

HOME = platformdirs.user_cache_path("vectr-benchmarks")
EVALUATION = Path(__file__).resolve().parents[2] / "shared" / "eval"


@dataclass(frozen=True)
class Corpus:
    name: str
    registry: str
    package: str
    version: str
    subfolder: str

    def fetch(self) -> Path:
        unpacked = HOME / "corpora" / f"{self.name}-{self.version}"
        if not unpacked.exists():
            print(f"Fetching {self.package} {self.version}", file=sys.stderr)
            unpacked.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=unpacked.parent) as scratch:
                self._unpack_into(Path(scratch)).rename(unpacked)
        return unpacked / self.subfolder

    def _unpack_into(self, scratch: Path) -> Path:
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", self.package]
        download = {
            "pypi": [*pip, f"{self.package}=={self.version}"],
            "npm": ["npm", "pack", f"{self.package}@{self.version}"],
            "debian": ["apt-get", "download", f"{self.package}={self.version}"],
        }[self.registry]
        done = subprocess.run(download, cwd=scratch, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"`{' '.join(download)}` failed:\n{done.stderr[-1000:]}")
        (archive,) = scratch.iterdir()
        tree = scratch / "tree"
        tree.mkdir()
        unpack = ["dpkg-deb", "-x", archive, tree] if self.registry == "debian" else ["tar", "xf", archive, "-C", tree]
        subprocess.run(unpack, check=True)
        return tree


DJANGO = Corpus("Django", "pypi", "django", "5.2.7", "django-5.2.7")
ANSIBLE = Corpus("ansible", "pypi", "ansible", "12.0.0", "ansible-12.0.0")


def labelled_corpora(folder: Path = EVALUATION) -> dict[Corpus, list[dict]]:
    """Each corpus with its labelled queries."""
    queries = [json.loads(line) for line in (folder / "queries.jsonl").read_text("utf-8").splitlines()]
    return {
        Corpus(name, facts["registry"], facts["package"], facts["version"], facts["subfolder"]): [
            query for query in queries if query["corpus"] == name
        ]
        for name, facts in json.loads((folder / "corpora.json").read_text("utf-8")).items()
    }

"""The public packages that the benchmarks run on, and their labelled queries and bug reports."""

import contextlib
import functools
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import platformdirs

HOME = platformdirs.user_cache_path("vectr-benchmarks")
# The default of `--labels`. The labels are not part of this repository.
LABELS = Path(__file__).resolve().parents[2] / "shared" / "eval"


@dataclass(frozen=True)
class Corpus:
    """A folder of one release of a package on PyPI, npm or Debian."""

    name: str
    # `pypi`, `npm`, `debian`, or `debian-source` for the upstream archive of one of Debian's source packages.
    registry: str
    package: str
    version: str
    # Where the corpus is in the unpacked package. By default, in its only folder.
    subfolder: str = "*"

    def fetch(self) -> Path:
        """Return the folder, downloading the package on first use."""
        unpacked = HOME / "corpora" / f"{self.name}-{self.version}"
        if not unpacked.exists():
            print(f"Fetching {self.package} {self.version}", file=sys.stderr)
            unpacked.parent.mkdir(parents=True, exist_ok=True)
            with scratch_folder() as scratch:
                self._unpack(self._download(scratch)).rename(unpacked)
        (folder,) = unpacked.glob(self.subfolder)
        return folder.resolve()

    def _download(self, folder: Path) -> Path:
        if self.registry == "debian-source":
            _run(
                [*_apt_for_sources(), "source", "--download-only", "--tar-only", f"{self.package}={self.version}"],
                folder,
            )
            return next(file for file in folder.glob("*.orig.tar.*") if file.suffix != ".asc")
        # `pip download` would run the package's setup.py.
        unearth = [sys.executable, "-m", "unearth", "--no-binary", "--download", str(folder)]
        command = {
            "pypi": [*unearth, f"{self.package}=={self.version}"],
            "npm": ["npm", "pack", f"{self.package}@{self.version}"],
            "debian": ["apt-get", "download", f"{self.package}={self.version}"],
        }[self.registry]
        _run(command, folder)
        (archive,) = folder.iterdir()
        return archive

    def _unpack(self, archive: Path) -> Path:
        tree = archive.with_name("tree")
        tree.mkdir()
        if self.registry == "debian":
            subprocess.run(["dpkg-deb", "-x", archive, tree], check=True)
        else:
            subprocess.run(["tar", "xf", archive, "-C", tree], check=True)
        return tree


def _run(command: list[str], folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"`{' '.join(command)}` failed:\n{done.stderr[-1000:]}")
    return done.stdout


@functools.cache
def _apt_for_sources() -> list[str]:
    """An `apt-get` that knows the source packages of this system's mirrors. It leaves the system's lists alone."""
    state = HOME / "apt"
    (state / "lists" / "partial").mkdir(parents=True, exist_ok=True)
    mirrors = ["indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) main", "Origin: Debian", "Component: main"]
    (state / "sources.list").write_text(_run(["apt-get", *mirrors, "Identifier: Packages"], state))
    folders = {"Etc::SourceList": "sources.list", "Etc::SourceParts": "none", "State::Lists": "lists", "Cache": "."}
    apt = ["apt-get", *(f"-oDir::{option}={state / name}" for option, name in folders.items())]
    _run([*apt, "update"], state)
    return apt


class _Kernel(Corpus):
    """Debian's package of Linux's source, which holds an archive. Debian keeps only its latest patch releases."""

    def _download(self, folder: Path) -> Path:
        _run(["apt-get", "download", self.package], folder)
        return next(folder.iterdir())

    def _unpack(self, archive: Path) -> Path:
        sources = super()._unpack(archive) / "usr/src"
        tree = archive.with_name("kernel")
        tree.mkdir()
        subprocess.run(["tar", "xf", sources / f"{self.package}.tar.xz", "-C", tree], check=True)
        # Debian adds a rule that ignores everything.
        rules = tree / self.package / ".gitignore"
        rules.write_text(rules.read_text().replace("\n/*\n", "\n"))
        return tree


LINUX = _Kernel("Linux", "debian", package="linux-source-6.1", version="6.1")
DJANGO = Corpus("Django", "pypi", package="django", version="5.2.7", subfolder="django-5.2.7")
ANSIBLE = Corpus("ansible", "pypi", package="ansible", version="12.0.0", subfolder="ansible-12.0.0")


class LabelledQuery(NamedTuple):
    """A query, the name of its corpus, and the paths in that corpus of the files that answer it."""

    text: str
    corpus: str
    relevant: list[str]


LabelledCorpora = dict[Corpus, list[LabelledQuery]]


def labelled_corpora(labels: Path) -> LabelledCorpora:
    """Read a folder that holds corpora.json and queries.jsonl."""
    lines = (labels / "queries.jsonl").read_text("utf-8").splitlines()
    queries = [LabelledQuery(each["query"], each["corpus"], each["relevant"]) for each in map(json.loads, lines)]
    corpora = {}
    for name, facts in json.loads((labels / "corpora.json").read_text("utf-8")).items():
        corpus = Corpus(name, facts["registry"], facts["package"], facts["version"], facts["subfolder"])
        corpora[corpus] = [query for query in queries if query.corpus == name]
    return corpora


class LabelledReport(NamedTuple):
    """A bug report, the file that its fix changed, and the first and last line of each changed function."""

    text: str
    package: str
    file: str
    functions: list[tuple[int, int]]


def labelled_reports(labels: Path) -> dict[Corpus, list[LabelledReport]]:
    """Read a folder's reports.jsonl. Each report is listed under the last release before its fix."""
    releases: dict[Corpus, list[LabelledReport]] = {}
    for each in map(json.loads, (labels / "reports.jsonl").read_text("utf-8").splitlines()):
        package = each["package"]
        functions = [(first, last) for first, last in each.get("functions") or []]
        report = LabelledReport(each["query"], package, each["file"], functions)
        releases.setdefault(Corpus(package, "pypi", package, each["version"]), []).append(report)
    return releases


@contextlib.contextmanager
def one_workspace(corpora: Iterable[Corpus]) -> Iterator[Path]:
    """A copy of Django, with each corpus in a folder of its name.

    A path is part of what is embedded. With Django at the root, the vectors cached by the speed benchmark serve here.
    """
    unwanted = shutil.ignore_patterns(".vectr", ".git")
    with scratch_folder() as scratch:
        root = scratch / "workspace"
        shutil.copytree(DJANGO.fetch(), root, symlinks=True, ignore=unwanted)
        for corpus in corpora:
            shutil.copytree(corpus.fetch(), root / corpus.name, symlinks=True, ignore=unwanted)
        yield root


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder on the same disk as the corpora."""
    HOME.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=HOME) as scratch:
        yield Path(scratch).resolve()

"""Labelled notes, and daemons that hold them."""

import contextlib
import os
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np
from vectr.api.service import Service
from vectr.memory.notes import Happening, Note, Notebook
from vectr.memory.recall import Meaning, ModelLoader, put_vector, unit
from vectr.pipeline.embedding import ModelFolder, prepare_model
from vectr.pipeline.workspace import Workspace

from .corpora import HOME
from .daemon import Daemon, fresh_daemon

DATA = Path(__file__).with_name("data")
_NOISE = 0.01


def table(name: str) -> list[list[str]]:
    return [line.split("\t") for line in (DATA / name).read_text("utf-8").splitlines()]


def labelled_notes() -> list[Note]:
    return [Note(text, int(number), kind=kind) for number, kind, text in table("recall/notes.tsv")]


def the_model() -> Meaning:
    prepare_model(ModelFolder())
    meaning = ModelLoader(waits=True)()
    assert meaning
    return meaning


@contextlib.contextmanager
def empty_project() -> Iterator[Path]:
    """A folder with a memory of its own, for this process and those that it starts."""
    HOME.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=HOME) as scratch, mock.patch.dict(os.environ, VECTR_DB_DIR=f"{scratch}/data"):
        root = Path(scratch, "project").resolve()
        (root / ".vectr").mkdir(parents=True)
        (root / ".vectr" / "ide_config").write_text("disabled\n")
        yield root


def notebook_of(root: Path) -> Notebook:
    return Service(Workspace([root])).notebook()


_vectors: dict[str, np.ndarray] = {}


def fill(root: Path, notes: list[Note], count: int | None = None) -> None:
    """Variants make up the `count`: a note with a clause of another, and its vector with noise."""
    meaning, chance, noise = the_model(), random.Random(0), np.random.default_rng(0)
    if missing := [note.content for note in notes if note.content not in _vectors]:
        _vectors.update(zip(missing, meaning.embed_documents(missing), strict=True))
    with notebook_of(root).writing() as pages:
        for number in range(count or len(notes)):
            note, vector = notes[number % len(notes)], _vectors[notes[number % len(notes)].content]
            if number >= len(notes):
                clause = " ".join(chance.choice(notes).content.split()[:6])
                note = Note(f"{note.content} {clause} (case{number})", kind=note.kind)
                vector = unit(vector + noise.normal(0, _NOISE, len(vector)))
            note.created = 1.79e9 + number
            note.history = [Happening("created", "agent", note.created)]
            note.id = pages.items.next_number()
            put_vector(pages.items, pages.save(note), meaning.fingerprint, vector)


@contextlib.contextmanager
def serving(root: Path, memory_only: bool = True) -> Iterator[Daemon]:
    with fresh_daemon(root) as daemon:
        daemon.environment["VECTR_MEMORY_ONLY"] = str(int(memory_only))
        daemon.start()
        daemon.wait_for("fully_ready")
        yield daemon

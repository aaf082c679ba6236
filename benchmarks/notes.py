"""The labelled notes in `data/`, and projects whose memory holds them."""

import contextlib
import functools
import os
import random
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np
from vectr.api.service import Service
from vectr.memory.memory import Memory
from vectr.memory.notes import HistoryEntry, Note, Notes
from vectr.memory.recall import CalibratedModel, ModelLoader, put_vector
from vectr.pipeline.embedding import EmbeddingModel
from vectr.pipeline.workspace import Workspace

from .corpora import scratch_folder
from .daemon import Daemon, disable_editor_setup, fresh_daemon
from .workload import with_noise

NOISE = 0.01
_DATA = Path(__file__).with_name("data")


def read_tsv(name: str) -> list[list[str]]:
    """The rows of a file in `data/`. The README beside it names the columns."""
    return [line.split("\t") for line in (_DATA / name).read_text("utf-8").splitlines()]


def labelled_notes() -> list[Note]:
    return [Note(text, int(number), kind=kind) for number, kind, text in read_tsv("recall/notes.tsv")]


def everyday_queries() -> list[str]:
    return [query for _split, _kind, _note, query in read_tsv("recall/everyday.tsv")]


@functools.cache
def embedding_model() -> CalibratedModel:
    """Memory's model, downloaded if need be."""
    EmbeddingModel().prepare()
    model = ModelLoader(waits=True)()
    assert model
    return model


@functools.cache
def embed_documents(texts: tuple[str, ...]) -> np.ndarray:
    """Embed these texts once for all the parts of a run."""
    return embedding_model().embed_documents(list(texts))


@contextlib.contextmanager
def empty_project() -> Iterator[Path]:
    """A folder with a memory of its own, for this process and those that it starts."""
    with scratch_folder() as scratch, mock.patch.dict(os.environ, VECTR_DB_DIR=str(scratch / "data")):
        root = scratch / "project"
        disable_editor_setup(root)
        yield root


def notes_of(root: Path) -> Notes:
    return Service(Workspace([root])).notes()


def user_memory_of(root: Path) -> Memory:
    return Service(Workspace([root])).user_memory


def save_notes(root: Path, notes: list[Note], count: int | None = None) -> None:
    """Store the notes with their vectors.

    Variants make up a larger `count`: a note with a clause of another, and its vector with noise.
    """
    rng = random.Random(0)
    noise = np.random.default_rng(0)
    vectors = embed_documents(tuple(note.content for note in notes))
    with notes_of(root).writing() as transaction:
        for number in range(count or len(notes)):
            note = notes[number % len(notes)]
            vector = vectors[number % len(notes)]
            if number >= len(notes):
                clause = " ".join(rng.choice(notes).content.split()[:6])
                note = Note(f"{note.content} {clause} (case{number})", kind=note.kind)
                vector = with_noise(vector, NOISE, noise)
            note.created = 1.79e9 + number
            note.history = [HistoryEntry("created", "agent", note.created)]
            note.id = transaction.items.next_number()
            put_vector(transaction.items, transaction.save(note), embedding_model().fingerprint, vector)


@contextlib.contextmanager
def serving(root: Path, memory_only: bool = True) -> Iterator[Daemon]:
    """A daemon for the project, started and ready."""
    with fresh_daemon(root) as daemon:
        daemon.environment["VECTR_MEMORY_ONLY"] = str(int(memory_only))
        daemon.start()
        daemon.wait_for("fully_ready")
        yield daemon

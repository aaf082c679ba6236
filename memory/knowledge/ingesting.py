"""From a text, a file or a folder to stored chunks."""

import hashlib
import time
from collections.abc import Callable
from pathlib import Path

import msgspec

from ...pipeline.errors import VectrError
from ...pipeline.workspace import listed_name, signature_now
from .chunking import Sizes, chunks_of
from .documents import Changes, Document, Documents, Origin
from .files import Reach, documents_in
from .formats import UnreadableError, plain_sections

# A folder is written in parts of about this many chunks, so that other writers get their turns.
_CHUNKS_AT_ONCE = 2_000

# It is told how many files are done, and of how many.
Report = Callable[[int, int], None]


class Ingested(Changes, kw_only=True):
    source: str
    # Of a folder: how many were ingested, those passed over with the reason, and how many there was no time for.
    files: int | None = None
    skipped: dict[str, str] = msgspec.field(default_factory=dict)
    files_left: int = 0
    vectors_owed: int = 0


class Ingester:
    def __init__(self, documents: Documents, sizes: Sizes) -> None:
        self._documents = documents
        self._sizes = sizes

    def text(self, text: str, source: str) -> Ingested:
        """With no source it gets one of its own, so that it replaces no other text."""
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        source = source or f"text-{hashlib.sha256(text.encode()).hexdigest()[:10]}"
        return self._store(Document(source, chunks_of(plain_sections(text), self._sizes)))

    def file(self, path: Path, reach: Reach) -> Ingested:
        try:
            document = self._read(path, reach, self._documents.origins().get(str(path), Origin()).folder)
            if not document.chunks:
                raise UnreadableError("it holds no text")
        except UnreadableError as error:
            raise VectrError(f"{listed_name(str(path))} was not ingested: {error}.") from None
        return self._store(document)

    def folder(self, folder: Path, reach: Reach, seconds: float, report: Report) -> Ingested:
        """After `seconds` it reads no more. Unchanged files are not read again, so another call goes on from there."""
        deadline, listed, origins = time.monotonic() + seconds, documents_in(folder), self._documents.origins()
        done = Ingested(source=listed_name(str(folder)))
        gone = [name for name, origin in origins.items() if origin.folder == done.source and Path(name) not in listed]
        waiting, files, has_read = [Document(name, []) for name in gone], 0, False
        done.skipped = {listed_name(str(path.relative_to(folder))): why for path, why in listed.items() if why}
        wanted = [path for path, why in listed.items() if not why]
        for number, path in enumerate(wanted):
            report(number, len(wanted))
            origin = origins.get(str(path), Origin())
            if origin.folder and origin.stamp == self._stamp(path):
                files, done.kept = files + 1, done.kept + origin.chunks
            elif has_read and time.monotonic() > deadline:
                done.files_left += 1
            else:
                try:
                    waiting.append(document := self._read(path, reach, origin.folder or done.source))
                    if not document.chunks:
                        raise UnreadableError("it holds no text")
                    files, has_read = files + 1, True
                except UnreadableError as error:
                    done.skipped[listed_name(str(path.relative_to(folder)))] = str(error)
            if sum(len(each.chunks) for each in waiting) >= _CHUNKS_AT_ONCE:
                self._documents.replace(waiting, done)
                waiting = []
        self._documents.replace(waiting, done)
        report(len(wanted), len(wanted))
        return self._finish(msgspec.structs.replace(done, files=files))

    def _stamp(self, path: Path) -> str:
        return f"{signature_now(str(path))} {self._sizes.size} {self._sizes.overlap}"

    def _read(self, path: Path, reach: Reach, folder: str) -> Document:
        stamp = self._stamp(path)  # From before the read, so that a racing write shows next time.
        return Document(str(path), chunks_of(reach.read(path), self._sizes), folder, stamp)

    def _store(self, document: Document) -> Ingested:
        done = Ingested(source=document.source)
        self._documents.load_model()
        self._documents.replace([document], done)
        return self._finish(done)

    def _finish(self, done: Ingested) -> Ingested:
        self._documents.embed_if_few(done.added)
        done.vectors_owed = self._documents.vectors_owed()
        return done

"""TEMPORARY: the old names, until their users have switched."""
# ruff: noqa: ANN001, ANN201, ANN204

from .access import FileAccess
from .chunking import ChunkSizes
from .documents import Ingested, _ChunkDetails, _Document, _SourceDetails
from .groups import GroupedCollection

Sizes, chosen_sizes, Reach, Shelf, Report = ChunkSizes, ChunkSizes.configured, FileAccess, GroupedCollection, object
Document, Origin, Place = _Document, _SourceDetails, _ChunkDetails


def Changes():
    return Ingested(source="")


class Ingester:
    def __init__(self, documents, sizes):
        self.documents, self.sizes = documents, sizes

    def text(self, text, source):
        return self.documents.ingest_text(text, source, self.sizes)

    def file(self, path, reach):
        return self.documents.ingest_file(path, reach, self.sizes)

    def folder(self, folder, reach, seconds, report):
        return self.documents.ingest_folder(folder, reach, self.sizes, seconds, report)

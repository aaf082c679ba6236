"""Signals that every chunk of a file shares, worked out from the candidates alone."""

from .published import File
from .query import Query


def file_signals(chunks: dict[File, list[dict[str, float]]], query: Query) -> dict[File, dict[str, float]]:
    return {file: {} for file in chunks}

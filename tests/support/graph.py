"""Helpers for tests of the code graph."""

import os
import re
import textwrap
from contextlib import contextmanager

import pytest
from vectr.pipeline.graph import Graph

from .local import LocalIndex
from .repo import Repo


def lay_out(repo, listing):
    """Write the files of a listing in which each begins with a line `--- path`."""
    _, *parts = re.split(r"^--- (\S+)\n", textwrap.dedent(listing), flags=re.MULTILINE)
    for path, text in zip(parts[::2], parts[1::2], strict=True):
        repo.write(path, text.encode())


def shared_index(folder, listing):
    """Index a listing under `folder`, for several tests that only read it."""
    repo = Repo(folder / "project")
    lay_out(repo, listing)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(folder))
        patch.setenv("VECTR_CACHE_DIR", str(folder / "cache"))
        patch.setenv("VECTR_DB_DIR", str(folder / "data"))
        return LocalIndex(repo.root).sync()


@contextmanager
def graph_of(local):
    """The graph of an index as it is now."""
    with local.replica.view() as view:
        yield Graph(view)


def edges(local, name, side="callers", **more):
    """The names at the far ends of a symbol's edges. A `?` marks a match by name only."""
    reply = local.call("trace", name=name, **more)
    assert reply["definitions"], reply["formatted"]
    return sorted(edge["other"]["name"] + ("" if edge["resolved"] else "?") for edge in reply[side])


def located(local, name, **more):
    """The strategy that located the name, and each place as `path:line`."""
    reply = local.call("locate", name=name, **more)
    places = [f"{os.path.relpath(each['file_path'], local.root)}:{each['start_line']}" for each in reply["results"]]
    return reply["strategy"], places

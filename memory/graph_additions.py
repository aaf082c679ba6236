"""What the user adds to the graph. It is kept with memory, so that a rebuilt index does not lose it."""

import heapq
import zlib
from collections import Counter
from collections.abc import Iterable
from typing import Literal

import msgspec

from ..pipeline.graph import ObservedCall, last_name
from .anchors import paths_in
from .store import Item, Transaction, label_is

_SAMPLED_PATHS = 256
_DRIFTED_SHARE = 0.2
_MAIN_FOLDER_SHARE = 0.05
_MOST_CALLS_READ = 200


class _Structure(msgspec.Struct):
    # The lowest hashes of the paths, from which the share of them that changed can be told.
    sample: list[int]
    main_folders: list[str]
    named_files: list[str]


def _structure(paths: list[str], summary: str) -> _Structure:
    sizes = Counter(
        "/".join(parts[:depth]) for parts in (p.split("/") for p in paths) for depth in (1, 2) if depth < len(parts)
    )
    main = [folder for folder, size in sizes.items() if size >= _MAIN_FOLDER_SHARE * len(paths) and folder[0] != "."]
    sample = heapq.nsmallest(_SAMPLED_PATHS, (zlib.crc32(path.encode()) for path in paths))
    return _Structure(sample, sorted(main), sorted(set(paths).intersection(paths_in(summary))))


def save_summary(stored: Transaction, summary: str, paths: list[str]) -> None:
    stored.collection("map").put(Item("summary", summary, details=msgspec.to_builtins(_structure(paths, summary))))


def saved_summary(stored: Transaction) -> Item | None:
    return stored.collection("map").get("summary")


def drift(summary: Item, paths: list[str]) -> list[str]:
    """How the files differ from those that the summary was written for."""
    then, now = msgspec.convert(summary.details, _Structure), _structure(paths, summary.text)
    gone = [f"{folder}/" for folder in then.main_folders if not any(path.startswith(f"{folder}/") for path in paths)]
    gone += sorted(set(then.named_files).difference(now.named_files))
    both = heapq.nsmallest(_SAMPLED_PATHS, {*then.sample, *now.sample})
    changed = 1 - len(set(both).intersection(then.sample, now.sample)) / len(both) if both else 0
    is_much = changed >= _DRIFTED_SHARE and changed * len(both) > 2.5
    return [f"{', '.join(gone[:5])} no longer there"] * bool(gone) + [
        f"{changed:.0%} of the files came or went"
    ] * is_much


def save_calls(stored: Transaction, calls: Iterable[ObservedCall]) -> None:
    collection = stored.collection("calls")
    for call in calls:
        labels = {"caller": [last_name(call.caller)], "callee": [last_name(call.callee)]}
        collection.put(Item(msgspec.json.encode(call).decode(), "", labels=labels))  # pyright: ignore


def observed_calls(stored: Transaction, side: Literal["caller", "callee"], name: str) -> list[ObservedCall]:
    items = stored.collection("calls").find(label_is(side, name), "newest", _MOST_CALLS_READ)
    return [msgspec.json.decode(item.key, type=ObservedCall) for item in items]

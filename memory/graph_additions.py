"""What the user adds to the code graph: the map's summary, and calls seen at run time.

They are kept in the store, so that rebuilding the index does not lose them.
"""

import heapq
import zlib
from collections import Counter
from collections.abc import Iterable
from typing import Literal

import msgspec

from ..pipeline.graph import ObservedCall, last_name
from .anchors import paths_in
from .store import Item, Scalar, Transaction, label_is

_SAMPLED_PATHS = 256
# A summary has drifted once this share of the paths, and this many of the sampled ones, have come or gone.
_DRIFTED_SHARE = 0.2
_DRIFTED_PATHS = 2.5
_MAIN_FOLDER_SHARE = 0.05
_MOST_CALLS_READ = 200


class _FileLayout(msgspec.Struct):
    """The files for which a summary was written. This is the stored form."""

    # The lowest hashes of the paths (a MinHash), from which the share of them that changed can be estimated.
    sample: list[int]
    main_folders: list[str]
    named_files: list[str]


def save_summary(stored: Transaction, summary: str, paths: list[str]) -> None:
    """Save the map's summary. `paths` are the workspace's files now."""
    layout = msgspec.to_builtins(_layout(paths, summary))
    stored.collection("map").put(Item("summary", summary, details=layout))


def saved_summary(stored: Transaction) -> Item | None:
    return stored.collection("map").get("summary")


def drift(summary: Item, paths: list[str]) -> list[str]:
    """Phrases that say how the files differ from those that the summary was written for. Empty if they hardly do."""
    then = msgspec.convert(summary.details, _FileLayout)
    now = _layout(paths, summary.text)
    differences = []

    gone = [f"{folder}/" for folder in then.main_folders if not any(path.startswith(f"{folder}/") for path in paths)]
    gone += sorted(set(then.named_files).difference(now.named_files))
    if gone:
        differences.append(f"{', '.join(gone[:5])} no longer there")

    sample = heapq.nsmallest(_SAMPLED_PATHS, {*then.sample, *now.sample})
    if sample:
        changed_share = 1 - len(set(sample).intersection(then.sample, now.sample)) / len(sample)
        if changed_share >= _DRIFTED_SHARE and changed_share * len(sample) > _DRIFTED_PATHS:
            differences.append(f"{changed_share:.0%} of the files came or went")
    return differences


def _layout(paths: list[str], summary: str) -> _FileLayout:
    # The number of files below each folder of the top two levels.
    sizes: Counter[str] = Counter()
    for path in paths:
        parts = path.split("/")
        for depth in (1, 2):
            if depth < len(parts):
                sizes["/".join(parts[:depth])] += 1
    least_size = _MAIN_FOLDER_SHARE * len(paths)
    return _FileLayout(
        sample=heapq.nsmallest(_SAMPLED_PATHS, (zlib.crc32(path.encode()) for path in paths)),
        main_folders=sorted(folder for folder, size in sizes.items() if size >= least_size and folder[0] != "."),
        named_files=sorted(set(paths).intersection(paths_in(summary))),
    )


def save_calls(stored: Transaction, calls: Iterable[ObservedCall]) -> None:
    """Save calls that were seen at run time. One that is there already is kept once."""
    collection = stored.collection("calls")
    for call in calls:
        labels: dict[str, list[Scalar]] = {"caller": [last_name(call.caller)], "callee": [last_name(call.callee)]}
        collection.put(Item(key=msgspec.json.encode(call).decode(), text="", labels=labels))


def observed_calls(stored: Transaction, side: Literal["caller", "callee"], name: str) -> list[ObservedCall]:
    """The latest saved calls whose caller or callee has this unqualified name."""
    items = stored.collection("calls").find(label_is(side, name), "newest", _MOST_CALLS_READ)
    return [msgspec.json.decode(item.key, type=ObservedCall) for item in items]

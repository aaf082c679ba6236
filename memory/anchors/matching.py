"""Whether an anchor is about a given piece of code."""

from typing import NamedTuple

from .anchor import Anchor
from .inspection import LIKE, Inspection


class Place(NamedTuple):
    absolute: str
    # With no lines, the whole file.
    lines: tuple[int, int] | None = None


class PlaceMatcher:
    """Cheap tests come first, since it runs for every anchor on every search and every hook."""

    def __init__(self, inspection: Inspection, place: Place) -> None:
        self._inspection = inspection
        self._lines = place.lines
        self._path = inspection.checkout.relative(place.absolute) or ""
        self._content = inspection.checkout.content(place.absolute)
        parts = self._path.split("/")
        self._path_and_folders = {"/".join(parts[: depth + 1]) for depth in range(len(parts))}

    def matches(self, anchor: Anchor) -> bool:
        if anchor.path not in self._path_and_folders and not self._has_come_here(anchor):
            return False
        if not (anchor.symbol and self._lines):
            return True
        part = self._inspection.part(anchor, self._path)
        return part is not None and any(
            first <= self._lines[1] and self._lines[0] <= last for first, last in part.spans
        )

    def _has_come_here(self, anchor: Anchor) -> bool:
        content = self._content
        if content is None or content.is_folder or not self._path:
            return False
        hashes = content.line_hashes
        for each in (anchor.file, anchor.definition):
            might_be = each and (each.digest == content.digest or not hashes.isdisjoint(each.sample))
            if each and might_be and each.likeness(content.digest, hashes) >= LIKE:
                return self._inspection.finding(anchor).path == self._path
        return False

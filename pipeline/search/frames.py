"""Where a trace's frames are in the index.

The trace may come from another machine and another version. So a path counts by its end, and a function's name
outranks its line number. A library's frame must not be taken for a file of the repository that has the same name.
"""

import posixpath
import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from ..index import DocumentFilter, FieldQuery, GraphFile, View, file_of
from ..languages import language_with_suffix, module_name
from ..parsing import DATA_KINDS, Definition
from .packages import LibraryPath, is_in_go_package, is_in_package, library_path
from .tracebacks import WrittenFrame

_MOST_FRAMES_READ = 200
_MOST_FILES_TRIED = 8
# A shorter line, such as `raise`, may well be on another line too.
_SHORTEST_DISTINCT_CODE = 8
_ACCESSOR = re.compile(r"[gs]et_|(?:[gs]et|is)(?=[A-Z])")


class FrameMatch(StrEnum):
    """How a frame agrees with the indexed code. Replies show the value."""

    # The line is in the function that the trace names.
    EXACT = "exact"
    # The function is on other lines, or in another file, than in the trace.
    MOVED = "moved"
    # The trace names no function, or none that the file has. Only its line number says where it is.
    LINE_ONLY = "line_only"
    # The trace gives no line.
    NAME_ONLY = "name_only"
    # The file has neither its function nor its line. The frame stands at the file's top.
    FILE_ONLY = "file_only"


@dataclass(frozen=True)
class Frame:
    """A frame of a trace, at its place in the index."""

    file: GraphFile
    line: int
    # The innermost definition that holds the line, if any does.
    definition: Definition | None
    match: FrameMatch
    written: WrittenFrame

    @property
    def span(self) -> tuple[int, int]:
        """The first and last line of its function, or else its own line."""
        return (self.definition.first, self.definition.last) if self.definition else (self.line, self.line)


def find_frames(view: View, written: list[WrittenFrame]) -> list[Frame]:
    """Those of the frames that are in the index, in the same order and without repeats."""
    finder = _FrameFinder(view)
    # PHP ends a trace by repeating its first place, without the function.
    named = {(each.path, each.line) for each in written if each.names}
    written = [each for each in written if each.names or (each.path, each.line) not in named]
    distinct = {(each.path, each.line, *each.names): each for each in written}
    frames: dict[tuple[int, int], Frame] = {}
    for each in list(distinct.values())[:_MOST_FRAMES_READ]:
        if frame := finder.find(each):
            known = frames.get((frame.file.id, frame.line))
            if known is None or known.match is FrameMatch.LINE_ONLY:
                frames[frame.file.id, frame.line] = frame
    return list(frames.values())


class _FileText:
    """A file's lines and definitions."""

    def __init__(self, view: View, file: GraphFile) -> None:
        self.file = file
        stored = view.catalog.graph.contents([file])[file.id]
        self._code, self._facts = stored.text(), stored.facts()

    @cached_property
    def lines(self) -> list[str]:
        return self._code.decode().removesuffix("\n").split("\n")

    @property
    def package(self) -> list[str]:
        """The parts of the namespace that it declares."""
        return re.findall(r"\w+", b".".join(sorted(self._facts.marked("package", self._code))).decode())

    def line_of(self, definition: Definition) -> int:
        return self._code.count(b"\n", 0, definition.name_at) + 1

    def around(self, line: int) -> Definition | None:
        """The innermost definition that holds a line."""
        holding = [each for each in self._facts.definitions if each.first <= line <= each.last]
        holding = [each for each in holding if each.kind not in DATA_KINDS] or holding
        return min(holding, key=lambda each: each.last - each.first, default=None)

    def named(self, names: list[str]) -> list[Definition]:
        """The definitions that a frame's function may be. Its owner counts only if that narrows them."""
        if not names:
            return []
        *qualifiers, name = names
        definitions = self._facts.definitions
        found = [each for each in definitions if each.name.lstrip("#") == name and each.kind != "attribute"]
        if not found and (accessor := _ACCESSOR.match(name)):  # A compiler makes these of a property.
            wanted = name[accessor.end() :].lower()
            found = [each for each in definitions if each.name.lower() == wanted and each.kind in DATA_KINDS]
        found = [each for each in found if each.owner and each.owner in qualifiers[-1:]] or found
        return [each for each in found if each.kind == "function"] or found


class _Evidence(NamedTuple):
    """Why a file may be a frame's. The more of it, from the first field on, the likelier."""

    shared_parts: int
    has_function: bool
    has_function_at_line: bool
    is_source: bool


class _FrameFinder:
    def __init__(self, view: View) -> None:
        self._view = view
        self._texts: dict[int, _FileText] = {}

    def find(self, written: WrittenFrame) -> Frame | None:
        text = self._file_by_path(written) if written.path else None
        if text is None or (written.names and not text.named(written.names)):
            elsewhere = self._file_by_function(written, is_known_as_ours=text is not None)
            if elsewhere:
                return _place_in(elsewhere, written, has_changed_file=bool(written.path))
        return _place_in(text, written) if text else None

    def _text(self, file: GraphFile) -> _FileText:
        if file.id not in self._texts:
            self._texts[file.id] = _FileText(self._view, file)
        return self._texts[file.id]

    def _file_by_path(self, written: WrittenFrame) -> _FileText | None:
        roles = self._view.roles
        files = self._view.catalog.graph.files_of_module(module_name(written.path))
        shared = {file: count for file in files if (count := _shared_parts(file.path, written.path))}
        likeliest = sorted(shared, key=lambda file: (-shared[file], roles.order(file.path)))
        found = []
        for file in likeliest[:_MOST_FILES_TRIED]:
            if found and shared[file] < found[0][0].shared_parts:
                break
            text = self._text(file)
            named = text.named(written.names)
            at_line = any(each.first <= written.line <= each.last for each in named)
            evidence = _Evidence(shared[file], bool(named), at_line, roles.is_source(file.path))
            if self._is_plausible(text, written, evidence):
                found.append((evidence, text))
        return max(found, key=lambda each: each[0])[1] if found else None

    def _is_plausible(self, text: _FileText, written: WrittenFrame, evidence: _Evidence) -> bool:
        """Whether the frame is the file's, and not that of a namesake in some library."""
        path = text.file.path
        if written.go_package and (is_ours := self._is_in_go_package(path, written, evidence.has_function)) is not None:
            return is_ours
        library = library_path(written.path)
        is_this_file = f"/{written.path}".endswith(f"/{self._view.workspace.absolute(path).lstrip('/')}")
        if library and not is_this_file:
            return self._is_copy_of(path, library, evidence)
        if (package := text.package) and len(written.names) > 2:
            return set(package) <= set(written.names)
        is_whole = evidence.shared_parts > min(path.count("/"), written.path.count("/"))
        return is_whole or evidence.has_function or evidence.shared_parts > 1

    def _is_in_go_package(self, path: str, written: WrittenFrame, has_function: bool) -> bool | None:
        """None if only the frame's path can tell."""
        is_ours = is_in_go_package(self._view, path, written.go_package)
        is_standard_name = "." not in written.go_package.partition("/")[0]
        if is_ours is None and is_standard_name:
            folder = posixpath.dirname(self._view.workspace.absolute(path))
            if not (has_function and folder.endswith(f"/{written.go_package}")):
                return False
        return is_ours

    def _is_copy_of(self, path: str, library: LibraryPath, evidence: _Evidence) -> bool:
        """Whether the workspace is that library's own source."""
        if library.is_standard:
            inner = path.lower().removeprefix("lib/").removeprefix("src/")
            return evidence.has_function and inner == library.inner.lower()
        has_whole_path = evidence.shared_parts > library.inner.count("/")
        if not library.package:
            return has_whole_path and ("/" in library.inner or evidence.has_function)
        is_ours = is_in_package(self._view, path, library.package)
        if is_ours is None:
            return has_whole_path and evidence.has_function and evidence.shared_parts > 1
        return is_ours and (has_whole_path or evidence.has_function)

    def _file_by_function(self, written: WrittenFrame, is_known_as_ours: bool) -> _FileText | None:
        """The one file that defines the function, for a trace with no paths or a function that has left its file."""
        names = written.names
        if not names or (not is_known_as_ours and (library_path(written.path) or len(names) < 2)):
            return None
        asked = ".".join(names[-2:]) if not is_known_as_ours else names[-1]
        chunks = FieldQuery(self._view.chunk_shards, "chunks", "defines", {asked: 1}).top(100, DocumentFilter())
        files = self._view.catalog.graph.files_with_ids(set(map(file_of, chunks)))
        files = [file for file in files if file.path.endswith(written.suffix)]
        if written.path:
            files = [file for file in files if _is_same_family(file.path, written.path)]
        if len(files) > _MOST_FILES_TRIED:
            return None
        if written.go_package:
            files = [file for file in files if self._is_in_go_package(file.path, written, True) is not False]
        texts = [text for text in map(self._text, files) if len(names) < 3 or set(text.package) <= set(names)]
        texts = [text for text in texts if any(each.kind == "function" for each in text.named(names))]
        return texts[0] if len(texts) == 1 else None


def _shared_parts(path: str, written: str) -> int:
    """How many parts two paths share at their ends. A compiled file's name counts as its source's."""
    *folders, name = path.split("/")
    *written_folders, written_name = written.split("/")
    is_compiled = posixpath.splitext(name)[0] == posixpath.splitext(written_name)[0] and written_name.endswith("js")
    if name != written_name and not (is_compiled and _is_same_family(name, written_name)):
        return 0
    count = 1
    for folder, written_folder in zip(reversed(folders), reversed(written_folders), strict=False):
        if folder != written_folder:
            break
        count += 1
    return count


def _is_same_family(path: str, other: str) -> bool:
    language, other_language = language_with_suffix(path), language_with_suffix(other)
    return bool(language and other_language and language.family == other_language.family)


def _place_in(text: _FileText, written: WrittenFrame, has_changed_file: bool = False) -> Frame | None:
    """The frame's line in this version of the file: by its quoted code, then its function, then its number."""
    named = text.named(written.names)
    line = written.line
    at_line = [] if has_changed_file else [each for each in named if each.first <= line <= each.last]
    spans = [(each.first, each.last) for each in named] or [(1, len(text.lines))]
    quoted = [
        number
        for first, last in (spans if written.code else [])
        for number in range(first, last + 1)
        if text.lines[number - 1].strip() == written.code
    ]
    if line in quoted and not has_changed_file:
        match = FrameMatch.EXACT
    elif quoted and (named or (len(quoted) == 1 and len(written.code) >= _SHORTEST_DISTINCT_CODE)):
        line = min(quoted, key=lambda number: abs(number - written.line))
        match = FrameMatch.MOVED
    elif at_line:
        match = FrameMatch.MOVED if written.code else FrameMatch.EXACT
    elif named:
        nearest = min(named, key=lambda each: max(each.first - written.line, written.line - each.last))
        line = text.line_of(nearest)
        return Frame(text.file, line, nearest, FrameMatch.MOVED if written.line else FrameMatch.NAME_ONLY, written)
    elif 0 < line <= len(text.lines) and (quoted or not written.code):
        match = FrameMatch.LINE_ONLY
    elif line and (written.path == text.file.path or _shared_parts(text.file.path, written.path) > 1):
        return Frame(text.file, 1, None, FrameMatch.FILE_ONLY, written)
    else:  # Nothing but a file's name agrees.
        return None
    return Frame(text.file, line, text.around(line), match, written)

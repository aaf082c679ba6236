"""Turns the matches of a language's query into a file's facts.

A query can capture:

- A definition: its node as `@function`, `@class` or another kind, with its `@name`, and `@owner` if it states one
  from outside that owner's body. Where the name is buried in a `@declarator`, capture that instead. If several
  patterns match one name, the first wins. `(#set! spelling "{}=")` derives another name from the captured one.
- A `@global`, with its `@name`: a value of the file's top level, wherever it is written.
- A test that has a `@title` in place of a name. It is named by that title in quotes, which no name in code can equal.
- An `@entry` of an object, with its `@name`: an attribute of the value that it is written in, and otherwise nothing.
- What belongs to the definition below it: `@comment`, `@decorator` and `@preamble`.
- An import: see imports.py.
- Any of the marks that facts.py lists.

A capture whose name starts with `_` is for the query's own predicates.
"""

import re
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from tree_sitter import Node, Range

from ..languages import Language, Outline, RouteFact, RouteFile, RouteMatch, is_title
from .embedded import add_surroundings
from .facts import CONTAINER_KINDS, DATA_KINDS, MARKS, Definition, FileFacts, Import
from .imports import read_imports
from .syntax import Captures, Grammar, grammar_of, text_of

_NAME_CAPTURES = ("name", "owner", "declarator", "title")
# Each capture that belongs to the definition below it, with the mark that it also gets.
_PREAMBLE_MARKS = {"comment": "text", "decorator": "decorator", "preamble": None}
_PLAIN_MARKS = frozenset(MARKS) - {"decorator", "scope"}
_STORED_KINDS = {"entry": "attribute", "global": "value"}
_PARAGRAPH_START = re.compile(rb"\n\r?\n(?=[^\s})\]])")

_MAX_NAME_CHARS = 200
_TEMPLATE_ARGUMENTS = re.compile(r"(?<=\w)(?<!operator) ?<[^<>]*+>")
# The parameters of a conversion, as in `operator int() const`.
_EMPTY_PARAMETERS = re.compile(r"(?<=[\w*&>])(?<!operator) ?\(\)[\w &]{0,40}$")
# Assigning a function to a member of these does not make it a method.
_NOT_OWNERS = ("this", "exports", "module", "module.exports")


def extract_facts(language: Language, source: bytes, lines: list[str], path: str = "") -> tuple[FileFacts, set[bytes]]:
    """Parse a file, and return its facts and the names that it calls. Raises TooSlowError."""
    grammar = grammar_of(language)
    outline = language.outline(source) if language.outline else None
    parsed_text = outline.text if outline else language.parsed_text(source)
    root = grammar.parse(parsed_text)
    facts = _collect_facts(grammar, source, lines, outline, [root])
    if facts.marks.pop("misparsed", None) or (root.has_error and not (outline and _has_only_slips(root))):
        # An unclosed bracket swallows the rest of a file. Parsing each paragraph alone finds the rest again.
        roots = (grammar.parse(parsed_text, paragraph) for paragraph in _paragraphs(parsed_text))
        facts = max(facts, _collect_facts(grammar, source, lines, outline, roots), key=_count_reachable_definitions)
        facts.marks.pop("misparsed", None)
    add_surroundings(facts, language, path, source)
    called = facts.marked("call", source)
    facts.routes = list(_read_routes(grammar, None if outline else root, RouteFile(path, source, called)))
    return facts, called


def _read_routes(grammar: Grammar, root: Node | None, file: RouteFile) -> Iterator[RouteFact]:
    """A route may be declared anywhere, so it takes the whole tree. Without `root`, that is parsed if need be."""
    for number, rules in enumerate(grammar.language.routes):
        if rules.may_be_in(file):
            root = root or grammar.parse(grammar.language.parsed_text(file.source))
            matches = [RouteMatch(captures, file.source) for captures in grammar.route_matches(rules.query, root)]
            for fact in rules.read(matches):
                fact.framework = number
                yield fact


def _collect_facts(
    grammar: Grammar, source: bytes, lines: list[str], outline: Outline | None, roots: Iterable[Node]
) -> FileFacts:
    collector = _FactCollector(grammar, source, lines)
    for root in roots:
        collector.add(root)
    if outline:
        collector.add_left_out(outline)
    return collector.facts()


def _has_only_slips(root: Node) -> bool:
    """Whether each error is within one line, and leaves no bracket open."""
    unvisited = [root]
    while unvisited:
        node = unvisited.pop()
        if node.is_missing and node.type in ")]}":
            return False
        if not node.is_error:
            unvisited += [child for child in node.children if child.has_error]
        elif node.start_point[0] != node.end_point[0]:
            return False
    return True


def _paragraphs(source: bytes) -> list[Range]:
    """The source, cut before each unindented line that follows a blank one."""
    ends = [match.end() for match in _PARAGRAPH_START.finditer(source)] + [len(source)]
    ranges = []
    start = row = 0
    for end in ends:
        end_row = row + source.count(b"\n", start, end)
        end_column = end - source.rfind(b"\n", 0, end) - 1
        ranges.append(Range((row, 0), (end_row, end_column), start, end))
        start = end
        row = end_row
    return ranges


def _count_reachable_definitions(facts: FileFacts) -> int:
    """How many functions and types are not buried in a function."""
    reachable = {-1}
    count = 0
    for number, definition in enumerate(facts.definitions):
        if definition.parent in reachable and definition.kind not in DATA_KINDS:
            count += 1
            if definition.kind in CONTAINER_KINDS:
                reachable.add(number)
    return count


class _Candidate(NamedTuple):
    """A match that may be a definition. These sort in the file's order, outer before inner, then by pattern."""

    start: int
    negated_end: int
    pattern: int
    # Keeps the sort from comparing the captures.
    sequence: int
    kind: str
    captures: Captures


class _FactCollector:
    """Sorts the matches in one file into marks, imports and definitions."""

    def __init__(self, grammar: Grammar, source: bytes, lines: list[str]) -> None:
        self._grammar = grammar
        self._source = source
        self._lines = lines
        self._marks: dict[str, list[int]] = defaultdict(list)
        self._imports: list[Import] = []
        self._candidates: list[_Candidate] = []
        # Top-level values that need no more work.
        self._values: list[Definition] = []
        # The first line of each comment or decorator, by its last line.
        self._preambles: dict[int, int] = {}

    def add(self, root: Node) -> None:
        """Take in the matches of one syntax tree."""
        marks = self._marks
        plain_patterns = self._grammar.plain_patterns
        function_end = local_class_end = 0
        # This loop runs for every call and string of a repository, so the commonest cases come first.
        for pattern, captures in self._grammar.matches(root):
            if (kind := plain_patterns.get(pattern)) is not None:
                marks[kind] += captures[kind][0].byte_range
            elif "value" in captures and "name" in captures and captures["name"][0].start_byte < function_end:
                # Inside a function, a value is a local variable, unless it is a member of a class in there.
                if captures["name"][0].start_byte < local_class_end:
                    self._add_match(pattern, captures)
            else:
                if len(captures) == 1 and (kind := next(iter(captures))) in _PLAIN_MARKS:
                    plain_patterns[pattern] = kind
                for kind in CONTAINER_KINDS.intersection(captures):
                    if captures[kind][0].start_byte < function_end:
                        local_class_end = max(local_class_end, captures[kind][0].end_byte)
                function_end = max(function_end, self._add_match(pattern, captures))

    def _add_match(self, pattern: int, captures: Captures) -> int:
        """Record any kind of match. Returns where it ends if it is a function, and otherwise 0."""
        for kind, nodes in captures.items():
            if kind in _NAME_CAPTURES or kind.startswith("_"):
                continue
            start, end = nodes[0].byte_range
            if kind.startswith("import."):
                self._add_import(captures)
            elif kind in _PREAMBLE_MARKS:
                self._add_preamble(nodes[0])
                if mark := _PREAMBLE_MARKS[kind]:
                    self._marks[mark] += (start, end)
            elif kind in MARKS:
                self._marks[kind] += (start, end)
            else:
                self._candidates.append(_Candidate(start, -end, pattern, len(self._candidates), kind, captures))
            return end if kind in ("function", "scope") else 0
        return 0

    def _add_import(self, captures: Captures) -> None:
        self._imports += read_imports(self._grammar.language, captures, self._source)
        for name, nodes in captures.items():
            if name.startswith("import."):
                self._marks["import"] += nodes[0].byte_range

    def _add_preamble(self, node: Node) -> None:
        first, last = _line_span(node)
        if last > first:
            # Some grammars end a comment at the next line's first token.
            on_last_line = self._lines[min(last, len(self._lines)) - 1][: node.end_point[1] or None]
            if not on_last_line.strip():
                last -= 1
        # A comment that trails code belongs to that code.
        text_before = self._lines[first - 1][: node.start_point[1]].strip()
        if text_before in ("", "template"):
            self._preambles[last] = min(first, self._preambles.get(last, first))

    def add_left_out(self, outline: Outline) -> None:
        """Take in what the grammar was not shown."""
        source = self._source
        hidden = (span for span in outline.texts if outline.text[span[0]] != source[span[0]])
        # No two overlap, so their offsets can be sorted in one list.
        self._marks["text"] = sorted(chain(self._marks["text"], *hidden))
        self._marks["call"] += chain.from_iterable(outline.calls)
        line = 1
        position = 0
        for start, end, name_at, name_end in outline.values:
            line += source.count(b"\n", position, start)
            position = start
            first = line
            while first - 1 in self._preambles:
                first = self._preambles[first - 1]
            last = min(line + source.count(b"\n", start, end), len(self._lines))
            name = source[name_at:name_end].decode(errors="replace")
            self._values.append(Definition("value", name, "", first, last, start, end, name_at))

    def facts(self) -> FileFacts:
        """The facts of everything that was added, without routes."""
        marks = {kind: array("I", offsets).tobytes() for kind, offsets in self._marks.items()}
        return FileFacts(_merged(self._definitions(), self._values), self._imports, routes=[], marks=marks)

    def _definitions(self) -> list[Definition]:
        definitions: list[Definition] = []
        # The numbers of the definitions that are still open, outermost first.
        enclosing: list[int] = []
        # For each definition, the nearest container: itself, or one around it.
        containers = {-1: -1}
        taken_names: set[tuple[int, str]] = set()
        imported = {each.alias for each in self._imports if each.module}
        for start, negated_end, pattern, _, kind, captures in sorted(self._candidates):
            while enclosing and definitions[enclosing[-1]].end <= start:
                enclosing.pop()
            parent = enclosing[-1] if enclosing else -1
            shares_node = parent >= 0 and _shares_node(definitions[parent], kind, start, -negated_end)
            if kind == "global":
                parent = -1
            elif kind == "attribute":
                parent = containers[parent]
            elif shares_node:
                parent = definitions[parent].parent
            elif kind == "entry" and (parent < 0 or definitions[parent].kind != "value"):
                continue
            outer = definitions[parent] if parent >= 0 else None

            owner, name, name_at = _read_name(captures, self._source)
            if spelling := self._grammar.spellings.get(pattern):
                name = spelling.format(name)
            first, last = _line_span(captures[kind][0])
            is_leaf = shares_node or kind in ("attribute", "entry", "global")
            kind = _STORED_KINDS.get(kind, kind)
            definition = Definition(
                kind, name, owner, first, last, start=start, end=-negated_end, name_at=name_at, parent=parent
            )
            if not name or (name_at, name) in taken_names or not self._is_definition(definition, outer, imported):
                continue
            taken_names.add((name_at, name))
            self._complete(definition, outer)

            if not is_leaf:
                number = len(definitions)
                enclosing.append(number)
                containers[number] = number if kind in CONTAINER_KINDS or kind == "type" else containers[parent]
            definitions.append(definition)
        return definitions

    def _is_definition(self, candidate: Definition, outer: Definition | None, imported: set[str]) -> bool:
        """Whether a match defines something, and is no local variable, import or second match of `outer`."""
        if outer is None:
            if candidate.kind == "attribute":
                return False
        elif outer.name == candidate.name and outer.end == candidate.end:
            return False
        if candidate.kind != "value":
            return True
        if outer is not None and outer.kind not in CONTAINER_KINDS:
            return False
        # `const x = require("x")` defines nothing of its own.
        head_end = min(candidate.start + 200, candidate.end)
        return not (candidate.name in imported and b"require" in self._source[candidate.start : head_end])

    def _complete(self, definition: Definition, outer: Definition | None) -> None:
        """Extend a definition over its comments and decorators, and give it the owner that its place implies."""
        while definition.first - 1 in self._preambles:
            definition.first = self._preambles[definition.first - 1]
        definition.last = min(definition.last, len(self._lines))
        if definition.owner or outer is None or is_title(outer.name):
            return
        is_module_method = self._grammar.language.modules_own_methods and definition.kind not in CONTAINER_KINDS
        if outer.kind != "module" or is_module_method:
            definition.owner = outer.name


def _merged(definitions: list[Definition], values: list[Definition]) -> list[Definition]:
    """The definitions with some top-level values among them, in the file's order."""
    if not values:
        return definitions
    starts = [each.start for each in values]
    new_numbers = [number + bisect_left(starts, each.start) for number, each in enumerate(definitions)]
    for each in definitions:
        if each.parent >= 0:
            each.parent = new_numbers[each.parent]
    return sorted(definitions + values, key=attrgetter("start"))


def _shares_node(earlier: Definition, kind: str, start: int, end: int) -> bool:
    """Whether one statement defines both, as in `int a, b;` or `a = b = 0`. The first holds what is inside it."""
    if kind == earlier.kind == "module":  # In `namespace a::b`, one is inside the other.
        return False
    return earlier.end == end and (earlier.start == start or earlier.kind == kind == "value")


def _line_span(node: Node) -> tuple[int, int]:
    """A node's first and last lines. One that ends at the start of a line does not include it."""
    first = node.start_point[0] + 1
    last_row, last_column = node.end_point
    last = last_row + 1 if last_column else last_row
    return first, max(first, last)


def _read_name(captures: Captures, source: bytes) -> tuple[str, str, int]:
    """A definition's stated owner, its name, and the offset of that name."""
    if "title" in captures:
        title = " ".join(text_of(captures["title"][0], source).strip("'\"`").split())
        return "", f'"{title[:_MAX_NAME_CHARS]}"', captures["title"][0].start_byte
    node = (captures.get("name") or captures["declarator"])[0]
    # A declarator hides the name under any number of pointers, references and brackets.
    while "declarator" in captures and node.type.endswith("declarator") and node.named_child_count:
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    name = text_of(node, source)
    at = node.start_byte
    owner = text_of(captures["owner"][0], source) if "owner" in captures else ""
    if not name.isidentifier():  # It may be quoted, or qualified as in `Cart<T>::total`.
        one_line = " ".join(name.split())[:_MAX_NAME_CHARS]
        while (shorter := _TEMPLATE_ARGUMENTS.sub("", one_line)) != one_line:
            one_line = shorter
        # The type that a conversion gives is part of its name, and no scope.
        qualified, keyword, converted = _EMPTY_PARAMETERS.sub("", one_line).partition("operator ")
        if qualified.startswith(("'", '"', "`", ":")):  # Only then is a last `'` a quote, and no part of the name.
            qualified = qualified.lstrip(":").strip("'\"`")
        *scopes, name = qualified.split("::")
        name += keyword + converted
        if scopes:
            owner = scopes[-1]
        at = max(at, source.rfind(name.encode(), at, node.end_byte))
    if not owner or owner in _NOT_OWNERS:
        return "", name, at
    return owner.removesuffix(".prototype").rpartition(".")[2][:_MAX_NAME_CHARS], name, at

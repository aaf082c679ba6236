"""From a query's matches to a file's facts.

A query marks a definition with its kind (`@function`, `@class`, …) and its `@name`; where several
patterns match one node, the first wins. `@comment`, `@decorator` and `@preamble` belong to the
definition below them. Imports are read in imports.py, and the other marks are listed in facts.py.
"""

import re
from array import array
from collections import defaultdict

from tree_sitter import Node, Range

from .facts import CONTAINER_KINDS, DATA_KINDS, MARKS, Definition, Facts, Import
from .imports import read_imports
from .languages import Language
from .routes import read_routes
from .syntax import Captures, Grammar, grammar_of, text_of

# A syntax tree takes twenty times its source, and more.
MAX_PARSED_BYTES = 3 * 2**20

_NAME_CAPTURES = ("name", "owner", "declarator", "_self")
_PREAMBLES = {"comment": "text", "decorator": "decorator", "preamble": ""}
_PLAIN_MARKS = frozenset(MARKS) - {"decorator", "scope"}
_MAX_NAME_CHARS = 200
_TOP_LEVEL_START = re.compile(rb"\n\n(?=[^\s})\]])")
_TEMPLATE_ARGUMENTS = re.compile(r"(?<!operator)<[^<>]*>")
_NO_OWNER = ("this", "exports", "module", "module.exports")


def outline(language: Language, source: bytes, lines: list[str]) -> tuple[Facts, set[bytes]]:
    """The facts, and the names that the file calls."""
    grammar = grammar_of(language)
    root = grammar.parse(source)
    facts = _Collector(grammar, source, lines).add(root).facts()
    if root.has_error:
        # An unclosed bracket swallows the rest of a file. Parsed apart, its paragraphs are found again.
        apart = _Collector(grammar, source, lines)
        for paragraph in _paragraphs(source):
            apart.add(grammar.parse(source, paragraph))
        facts = max(facts, apart.facts(), key=_reachable_definitions)
    called = facts.marked("call", source)
    if language.routes:
        facts.routes = read_routes(language.routes, grammar, root, source, called)
    return facts, called


class _Collector:
    def __init__(self, grammar: Grammar, source: bytes, lines: list[str]) -> None:
        self._grammar = grammar
        self._source = source
        self._lines = lines
        self._marks: dict[str, list[int]] = defaultdict(list)
        self._imports: list[Import] = []
        self._preambles: dict[int, int] = {}
        self._matched: list[tuple[int, int, int, int, str, Captures]] = []

    def add(self, root: Node) -> "_Collector":
        marks = self._marks
        plain_patterns = self._grammar.plain_patterns
        function_end = 0
        # This loop runs for every call and string of a repository, so the commonest cases come first.
        for pattern, captures in self._grammar.matches(root):
            if (kind := plain_patterns.get(pattern)) is not None:
                marks[kind] += captures[kind][0].byte_range
            elif "value" in captures and "name" in captures and captures["name"][0].start_byte < function_end:
                marks["variable"] += captures["name"][0].byte_range
            elif "declared" in captures:
                marks["variable"] += captures["variable"][0].byte_range
                marks["declared"] += (captures["variable"][0].start_byte, *captures["declared"][0].byte_range)
            else:
                if len(captures) == 1 and (kind := next(iter(captures))) in _PLAIN_MARKS:
                    plain_patterns[pattern] = kind
                function_end = max(function_end, self._add_other(pattern, captures))
        return self

    def _add_other(self, pattern: int, captures: Captures) -> int:
        """Returns where the match ends, if it is a function."""
        for kind, nodes in captures.items():
            if kind in _NAME_CAPTURES or kind.startswith("_"):
                continue
            node = nodes[0]
            start, end = node.byte_range
            if kind.startswith("import."):
                self._imports += read_imports(captures, self._source)
                for name, (part, *_) in captures.items():
                    self._marks["import"] += part.byte_range if name.startswith("import.") else ()
            elif kind in _PREAMBLES:
                self._note_preamble(node)
                if _PREAMBLES[kind]:
                    self._marks[_PREAMBLES[kind]] += start, end
            elif kind in MARKS:
                self._marks[kind] += start, end
            else:
                self._matched.append((start, -end, pattern, len(self._matched), kind, captures))
            return end if kind in ("function", "scope") else 0
        return 0

    def _is_module_method(self, kind: str) -> bool:
        return self._grammar.language.name == "ruby" and kind not in CONTAINER_KINDS

    def _note_preamble(self, node: Node) -> None:
        first, last = _line_span(node)
        if last > first and not self._lines[min(last, len(self._lines)) - 1][: node.end_point[1] or None].strip():
            last -= 1  # Some grammars end a comment at the next line's first token.
        # A comment that trails code belongs to that code.
        if self._lines[first - 1][: node.start_point[1]].strip() in ("", "template"):
            self._preambles[last] = min(first, self._preambles.get(last, first))

    def facts(self) -> Facts:
        definitions: list[Definition] = []
        enclosing: list[int] = []
        # For each definition, the nearest container: itself, or one around it.
        containers = {-1: -1}
        named_at: set[int] = set()
        imported = {each.alias for each in self._imports if each.module}
        for start, negated_end, _, _, kind, captures in sorted(self._matched):
            while enclosing and definitions[enclosing[-1]].end <= start:
                enclosing.pop()
            owner, name, name_at = _identify(captures, self._source)
            parent = enclosing[-1] if enclosing else -1
            if kind == "attribute":
                parent = containers[parent]
            around = definitions[parent] if parent >= 0 else None
            is_nested_twin = around is not None and (around.name, around.end) == (name, -negated_end)
            is_local = kind == "value" and around is not None and around.kind not in CONTAINER_KINDS
            # `const x = require("x")` defines nothing of its own.
            is_import = (
                kind == "value"
                and name in imported
                and b"require" in self._source[start : min(start + 200, -negated_end)]
            )
            if name_at in named_at or is_nested_twin or is_local or is_import or (kind == "attribute" and not around):
                continue
            named_at.add(name_at)
            first, last = _line_span(captures[kind][0])
            while first - 1 in self._preambles:
                first = self._preambles[first - 1]
            if not owner and around is not None and (around.kind != "module" or self._is_module_method(kind)):
                owner = around.name
            if kind != "attribute":
                enclosing.append(len(definitions))
                containers[len(definitions)] = len(definitions) if kind in CONTAINER_KINDS else containers[parent]
            last = min(last, len(self._lines))
            definitions.append(Definition(kind, name, owner, first, last, start, -negated_end, name_at, parent))
        marks = {kind: array("I", numbers).tobytes() for kind, numbers in self._marks.items()}
        return Facts(definitions, self._imports, [], marks)


def _line_span(node: Node) -> tuple[int, int]:
    first = node.start_point[0] + 1
    last_row, last_column = node.end_point
    return first, max(first, last_row + (last_column > 0))


def _identify(captures: Captures, source: bytes) -> tuple[str, str, int]:
    """A definition's stated owner, its name, and where that name is."""
    node = (captures.get("name") or captures["declarator"])[0]
    # C hides a name under any number of pointers, references and brackets.
    while "declarator" in captures and node.type.endswith("declarator") and node.named_child_count:
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    name, at = text_of(node, source), node.start_byte
    owner = text_of(captures["owner"][0], source) if "owner" in captures else ""
    if not name.isidentifier():
        *scopes, name = _TEMPLATE_ARGUMENTS.sub("", " ".join(name.split())[:_MAX_NAME_CHARS]).strip("'\"").split("::")
        owner = scopes[-1] if scopes else owner
        at = max(at, source.rfind(name.encode(), at, node.end_byte))
    if owner:
        owner = "" if owner in _NO_OWNER else owner.removesuffix(".prototype").rpartition(".")[2][:_MAX_NAME_CHARS]
    return owner, name, at


def _paragraphs(source: bytes) -> list[Range]:
    ranges = []
    start = row = 0
    for end in [*(match.end() for match in _TOP_LEVEL_START.finditer(source)), len(source)]:
        rows = source.count(b"\n", start, end)
        ranges.append(Range((row, 0), (row + rows, end - source.rfind(b"\n", 0, end) - 1), start, end))
        start, row = end, row + rows
    return ranges


def _reachable_definitions(facts: Facts) -> int:
    """How many are not buried in a function."""
    reachable: set[int] = {-1}
    count = 0
    for number, definition in enumerate(facts.definitions):
        if definition.parent in reachable and definition.kind not in DATA_KINDS:
            count += 1
            if definition.kind in CONTAINER_KINDS:
                reachable.add(number)
    return count

"""A file's definitions, as a tree.

A query marks a definition with its kind (`@function`, `@class`, …) and its `@name`. Where several
patterns match one node, the first wins. `@preamble` marks what belongs to the definition below it.
"""

import re
from dataclasses import dataclass, field

from tree_sitter import Node

from .languages import Language
from .syntax import Captures, Grammar, grammar_of

CONTAINER_KINDS = frozenset({"class", "struct", "interface", "enum", "module", "extension"})
_NAME_CAPTURES = ("name", "owner", "declarator")
_MAX_NAME_CHARS = 200
_TOP_LEVEL_START = re.compile(rb"\n\n(?=[^\s})\]])")
_TEMPLATE_ARGUMENTS = re.compile(r"(?<!operator)<[^<>]*>")


@dataclass(slots=True)
class Definition:
    """Lines count from 1 and include both ends. `first` includes comments and decorators."""

    kind: str
    name: str
    owner: str
    first: int
    last: int
    members: list["Definition"] = field(default_factory=list)

    @property
    def symbol(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


def outline(language: Language, source: bytes, lines: list[str]) -> list[Definition]:
    grammar = grammar_of(language)
    root = grammar.parse(source)
    found = _definitions(grammar, root, source, lines, 0)
    return _recovered(grammar, found, source, lines) if root.has_error else found


def _definitions(grammar: Grammar, root: Node, source: bytes, lines: list[str], offset: int) -> list[Definition]:
    preambles: dict[int, int] = {}
    matched = []
    for pattern, captures in grammar.matches(root):
        for kind, nodes in captures.items():
            if kind == "preamble":
                _note_preamble(nodes[0], lines, offset, preambles)
            elif kind not in _NAME_CAPTURES:
                start, end = nodes[0].byte_range
                matched.append((start, -end, pattern, len(matched), kind, nodes[0], captures))
    matched.sort()

    top: list[Definition] = []
    enclosing: list[tuple[int, Definition]] = []
    previous = None
    for start, negated_end, _, _, kind, node, captures in matched:
        while enclosing and enclosing[-1][0] <= start:
            enclosing.pop()
        parent = enclosing[-1][1] if enclosing else None
        is_local = kind == "value" and parent is not None and parent.kind not in CONTAINER_KINDS
        if is_local or previous == (start, negated_end):
            continue
        previous = start, negated_end
        owner, name = _owner_and_name(captures, source)
        first, last = _line_span(node, offset)
        while first - 1 in preambles:
            first = preambles[first - 1]
        owner = owner or (parent.name if parent and parent.kind != "module" else "")
        definition = Definition(kind, name, owner, first, min(last, len(lines)))
        (parent.members if parent else top).append(definition)
        enclosing.append((-negated_end, definition))
    return top


def _line_span(node: Node, offset: int) -> tuple[int, int]:
    first = node.start_point[0] + 1
    last_row, last_column = node.end_point
    return offset + first, offset + max(first, last_row + (last_column > 0))


def _note_preamble(node: Node, lines: list[str], offset: int, preambles: dict[int, int]) -> None:
    first, last = _line_span(node, offset)
    if last > first and not lines[last - 1][: node.end_point[1] or None].strip():
        last -= 1  # Some grammars end a comment at the next line's first token.
    before = lines[first - 1][: node.start_point[1]].strip()
    if before in ("", "template"):  # A comment that trails code belongs to that code.
        preambles[last] = min(first, preambles.get(last, first))


def _owner_and_name(captures: Captures, source: bytes) -> tuple[str, str]:
    def text(node: Node) -> str:
        return " ".join(source[node.start_byte : node.end_byte].decode(errors="replace").split())[:_MAX_NAME_CHARS]

    if "name" in captures:
        return text(captures["owner"][0]) if "owner" in captures else "", text(captures["name"][0]).strip("'\"")
    # C hides a name under any number of pointers, references and brackets.
    node = captures["declarator"][0]
    while node.type.endswith("declarator") and node.named_child_count:
        node = node.child_by_field_name("declarator") or node.named_children[-1]
    *scopes, name = _TEMPLATE_ARGUMENTS.sub("", text(node)).split("::")
    return scopes[-1] if scopes else "", name


def _recovered(grammar: Grammar, found: list[Definition], source: bytes, lines: list[str]) -> list[Definition]:
    """An unclosed bracket swallows the rest of a file. Parsed apart, its paragraphs are found again."""
    apart: list[Definition] = []
    offset = 0
    for paragraph in _TOP_LEVEL_START.split(source):
        apart += _definitions(grammar, grammar.parse(paragraph), paragraph, lines, offset)
        offset += paragraph.count(b"\n") + 2
    return apart if _reachable(apart) > _reachable(found) else found


def _reachable(definitions: list[Definition]) -> int:
    count = 0
    pending = list(definitions)
    while pending:
        definition = pending.pop()
        count += definition.kind != "value"
        if definition.kind in CONTAINER_KINDS:
            pending += definition.members
    return count

"""Finds the code in a single-file component: its scripts, and its template's expressions and tags.

The grammar is then given one script. Each expression becomes a statement, and the tag `<Row>` becomes `~Row;`, which
components.scm reads as a call. All else is blanked.
"""

import re
from typing import NamedTuple

from ..blanking import Span, between, only

_START = re.compile(rb"<!--|<([A-Za-z][\w.:-]*+)|\{")
_ATTRIBUTE = re.compile(rb"\s*+(?:(?P<end>/?>|\Z)|(?P<brace>\{)|(?P<name>[^\s=>/{]++|[=/])(?P<equals>\s*+=\s*+)?)")
_BARE_VALUE = re.compile(rb"[^\s>]*+")
_QUOTE_OR_BRACE = {b'"': re.compile(rb'["{]'), b"'": re.compile(rb"['{]")}
# A quote after a letter is an apostrophe in markup.
_STRING_OR_BRACE = re.compile(rb"""[{}]|"(?:[^"\\\n]|\\.)*+"?|(?<!\w)'(?:[^'\\\n]|\\.)*+'?|`[^`]*+`?""")
_FRONT_MATTER = re.compile(rb"\s*+---")
_SCRIPT_TYPES = (b"module", b"script", b"babel", b"js", b"ts")
_COMPONENT_TAG = re.compile(rb"[A-Z]\w*+(?:\.\w++)*+|\w++(?:\.\w++)++")
_DASHED_TAG = re.compile(rb"[a-z]\w*+(?:-\w++)++")
_DEFAULT_IMPORT = re.compile(rb"\bimport ([A-Z][a-z]++) from")
# Elements whose names components often have too. In lower case, the element is meant.
_ELEMENTS = b"""
    a address article aside audio body button canvas caption circle code details dialog figure footer form header
    image input label legend line link main map mark menu meter nav object option output path picture progress search
    section select slot source span summary svg switch table template text textarea time title track video view"""

_LOOP = re.compile(rb"\s(?:in|of)\s")
_CUSTOM_DIRECTIVE = re.compile(
    rb"v-(?!(?:if|else|else-if|for|on|bind|model|slot|show|text|html|pre|once|memo|cloak)(?![\w-]))\w++(?:-\w++)*+"
)
_DOTTED_NAME = re.compile(rb"[\w$.]++")
_BLOCK = re.compile(rb"\s*+(?:(?:#(?:if|key|each|await)|:else\s++if|@\w++)\s|\.\.\.|(?P<no_code>[#:]|/\w++\s*+\Z))")
_BLOCK_BINDINGS = re.compile(rb"\s(?:as|then|catch)\b")
_ACTION = re.compile(rb"(?:use|transition|in|out|animate):([\w$.]++)")


class MarkupSyntax(NamedTuple):
    """What differs between the frameworks."""

    # Expressions are in `{{ }}` and in attributes such as `:a="b"`, and `<tip-jar>` is `TipJar`. Otherwise in `{ }`.
    has_directives: bool = False
    # `{#if a}` and `use:action`.
    has_blocks: bool = False
    # A script between two lines of `---` opens the file.
    has_front_matter: bool = False


class Markup:
    """The parts of one file. It is read in one pass, and whatever is never closed runs to its end."""

    def __init__(self, source: bytes, syntax: MarkupSyntax) -> None:
        self._source = source
        self._syntax = syntax
        self._code: list[Span] = []
        # The spans among those that are names to be called.
        self._calls: list[Span] = []
        # And those that are the names of directives: `v-focus` is `vFocus`.
        self._directives: list[Span] = []
        # The scripts and styles, with their tags.
        self._blocks: list[Span] = []
        # Where each tag first stands that is not spelled as its component's name is.
        self.respelled_tags: dict[bytes, int] = {}
        # Where each custom directive first stands.
        self.directive_names: dict[bytes, int] = {}
        imported = _DEFAULT_IMPORT.findall(source) if syntax.has_directives else []
        self._one_word_tags = {name.lower() for name in imported}.difference(_ELEMENTS.split())
        at = self._read_front_matter()
        while start := _START.search(source, at):
            if start[1]:
                at = self._read_element(start)
            elif start[0] == b"{":
                at = self._read_interpolation(start.start())
            else:
                at = self._find(b"-->", start.end())

    def script(self) -> bytes:
        """What the grammar is given."""
        script = only(self._source, self._code)

        def put(at: int, mark: bytes) -> None:
            if script[at : at + 1] == b" ":
                script[at] = mark[0]

        for start, end in (*self._calls, *self._directives):
            script[start:end] = script[start:end].replace(b"-", b"_")
        for start, _ in self._calls:
            put(start - 1, b"~")
            put(start - 2, b";")
        for start, end in self._code:
            put(start - 1, b";")
            put(end, b";")
        return bytes(script)

    def text_spans(self) -> list[Span]:
        return between(self._code, len(self._source))

    def template(self) -> Span:
        """The longest run of markup between the scripts and styles. It is empty if there is none."""
        runs = []
        for start, end in between(self._blocks, len(self._source)):
            text = self._source[start:end]
            if stripped := text.strip():
                first = end - len(text.lstrip())
                runs.append((first, first + len(stripped)))
        return max(runs, key=lambda run: run[1] - run[0], default=(0, 0))

    def _find(self, text: bytes, start: int) -> int:
        at = self._source.find(text, start)
        return len(self._source) if at < 0 else at

    # Each `_read` method returns the offset at which to go on.

    def _read_front_matter(self) -> int:
        opening = _FRONT_MATTER.match(self._source) if self._syntax.has_front_matter else None
        if opening is None:
            return 0
        end = self._find(b"\n---", opening.end())
        self._code.append((opening.end(), end))
        self._blocks.append((0, end + len(b"\n---")))
        return end

    def _read_element(self, tag: re.Match[bytes]) -> int:
        name = tag[1]
        if name in (b"script", b"style"):
            return self._read_block(tag)
        if _COMPONENT_TAG.fullmatch(name):
            self._add_call(*tag.span(1))
        elif self._syntax.has_directives and (name in self._one_word_tags or _DASHED_TAG.fullmatch(name)):
            self._add_call(*tag.span(1))
            self.respelled_tags.setdefault(name, tag.start(1))
        return self._read_attributes(tag.end(), {})

    def _read_block(self, tag: re.Match[bytes]) -> int:
        values: dict[bytes, bytes] = {}
        start = end = after = self._read_attributes(tag.end(), values)
        if not self._source.endswith(b"/>", 0, start):
            end = self._find(b"</" + tag[1], start)
            after = self._find(b">", end) + 1
        kind = values.get(b"type") or values.get(b"lang") or b"js"
        if tag[1] == b"script" and kind.removesuffix(b"x").endswith(_SCRIPT_TYPES) and b"coffee" not in kind:
            self._code.append((start, end))
        self._blocks.append((tag.start(), after))
        return after

    def _read_attributes(self, at: int, values: dict[bytes, bytes]) -> int:
        """Also fills in the values of the attributes."""
        while (attribute := _ATTRIBUTE.match(self._source, at)) and attribute["end"] is None:
            at = attribute.end()
            if attribute["brace"]:
                at = self._read_braces(at - 1)
                continue
            if self._syntax.has_blocks and (action := _ACTION.match(self._source, *attribute.span("name"))):
                self._add_call(*action.span(1))
            if self._syntax.has_directives and (name := _CUSTOM_DIRECTIVE.match(self._source, *attribute.span("name"))):
                self._code.append(name.span())
                self._directives.append(name.span())
                self.directive_names.setdefault(name[0], name.start())
            if attribute["equals"]:
                start = at
                at = self._read_value(attribute["name"], start)
                values[attribute["name"]] = self._source[start:at].strip(b"\"'")
        return attribute.end() if attribute else len(self._source)

    def _read_value(self, name: bytes, start: int) -> int:
        source = self._source
        quote = source[start : start + 1]
        if quote == b"{" and not self._syntax.has_directives:
            return self._read_braces(start)
        if quote not in _QUOTE_OR_BRACE:
            return next(_BARE_VALUE.finditer(source, start)).end()
        if self._syntax.has_blocks:
            at = start + 1
            while (found := _QUOTE_OR_BRACE[quote].search(source, at)) and found[0] == b"{":
                at = self._read_braces(found.start())
            return found.end() if found else len(source)
        end = self._find(quote, start + 1)
        if self._syntax.has_directives:
            self._add_directive(name, start + 1, end)
        return min(end + 1, len(source))

    def _add_directive(self, name: bytes, start: int, end: int) -> None:
        if name == b"v-for":
            if loop := _LOOP.search(self._source, start, end):
                self._code.append((loop.end(), end))
        elif name.startswith((b"@", b"v-on:")) and _DOTTED_NAME.fullmatch(self._source, start, end):
            self._add_call(start, end)
        elif name.startswith((b"@", b":", b"v-")) and not name.startswith(b"v-slot"):
            self._code.append((start, end))

    def _read_interpolation(self, start: int) -> int:
        if not self._syntax.has_directives:
            return self._read_braces(start)
        if not self._source.startswith(b"{{", start):
            return start + 1
        end = self._find(b"}}", start)
        self._code.append((start + 2, end))
        return end

    def _read_braces(self, opening: int) -> int:
        source = self._source
        depth = 0
        closing = len(source)
        for token in _STRING_OR_BRACE.finditer(source, opening):
            depth += (token[0] == b"{") - (token[0] == b"}")
            if depth == 0:
                closing = token.start()
                break
        start = opening + 1
        end = closing
        if block := _BLOCK.match(source, start, closing):
            start = closing if block["no_code"] else block.end()
            if b"#each" in block[0] or b"#await" in block[0]:
                bindings = _BLOCK_BINDINGS.search(source, start, closing)
                end = bindings.start() if bindings else closing
        if start < end:
            self._code.append((start, end))
        return min(closing + 1, len(source))

    def _add_call(self, start: int, end: int) -> None:
        self._code.append((start, end))
        self._calls.append((start, end))

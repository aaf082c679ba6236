"""What the queries of this folder cannot say by themselves."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from ..matches import Match, RunQuery, Span
from .scanning import blank, span_of

_FUNCTION_KINDS = ("function", "macro", "signature")
_QUALIFIED_PART = re.compile(rb"\w++")
_ATOM = re.compile(rb":?(\w++[?!]?)(?::\s*+)?")
_JULIA_NAME = re.compile(rb"(?:\w++\.)*?(?:(?P<owner>\w++)\.:?)?\(?(?P<name>[^\s(){}.:]++)\)?(?:\{.*+)?")
_POD = re.compile(rb"^=[a-z](?s:.*?)(?:^=cut\b|\Z)", re.MULTILINE)
_LAST_WORD = re.compile(rb"(?<!\w)\w++\Z")
_CONDITIONAL = re.compile(rb"^#[ \t]*+[a-z](?:[^\n\\]|\\(?s:.))*+", re.MULTILINE)
_FREE_FORM_LINE = re.compile(
    rb"^ {0,4}(?:end|subroutine|module|program|function)\b|&[ \t\r]*+$(?!\n {5}\S)", re.I | re.M
)
_FIXED_FORM_START = re.compile(rb"^(?:[cC*dD]| {5}[^\s0])", re.MULTILINE)
# A bare `module` is taken for no owner, as in `module.exports`.
_TERRAFORM_OWNERS = {b"variable": "var", b"locals": "local", b"module": "root.module"}


def read_clauses(source: bytes, run_query: RunQuery) -> list[Match]:
    return _join_clauses(run_query(source), source)


def read_dart(source: bytes, run_query: RunQuery) -> Iterator[Match]:
    """In this grammar a function's body is the node after its signature."""
    matches = run_query(source)
    ends = {match["_signature"].end: match["_body"].end for match in matches if "_body" in match}
    for match in matches:
        if (head := match.get("signature")) and head.end in ends:
            yield {"function": Span(head.start, ends[head.end]), "name": match["name"]}
        else:
            yield match


def read_elixir(source: bytes, run_query: RunQuery) -> list[Match]:
    """Every definition is a call, and so is its head."""
    matches = _without_own_calls(run_query(source))
    for match in matches:
        if (name := match.get("name")) and (atom := _ATOM.fullmatch(source, name.start, name.end)):
            match["name"] = span_of(atom, 1)
    return _split_module_names(_join_clauses(matches, source), source)


def read_haskell(source: bytes, run_query: RunQuery) -> list[Match]:
    """The grammar skips each `#else`, so all directives are blanked, and both arms are read."""
    text = bytearray(source)
    for directive in _CONDITIONAL.finditer(source):
        blank(text, *directive.span())
    return _join_clauses(run_query(bytes(text)), source)


def read_julia(source: bytes, run_query: RunQuery) -> list[Match]:
    """A function's head is parsed as a call, and may name another module's function: `Base.show`."""
    matches = []
    for match in run_query(source):
        if "function" in match:
            written = _JULIA_NAME.fullmatch(source, *match["name"][:2])
            if written is None:
                continue
            match |= {part: span_of(written, part) for part in ("name", "owner") if written[part]}
        matches.append(match)
    return _without_own_calls(matches)


def read_perl(source: bytes, run_query: RunQuery) -> list[Match]:
    """A package with no block lasts until the next, and `Shop::Cart::total` is one token."""
    # Documentation is blanked, since after an error its paragraphs would be parsed as code.
    documentation = [span_of(found) for found in _POD.finditer(source)]
    text = bytearray(source)
    for span in documentation:
        blank(text, span.start, span.end)
    matches = run_query(bytes(text)) + [{"comment": span} for span in documentation]
    end = len(source)
    for package in sorted(
        (each for each in matches if "module" in each), key=lambda each: each["module"], reverse=True
    ):
        statement = package["module"]
        if statement.of(source).endswith(b";"):
            package["module"] = Span(statement.start, end)
            end = statement.start
    for match in matches:
        if (call := match.get("call")) and (word := _LAST_WORD.search(source, call.start, call.end)):
            match["call"] = span_of(word)
    return _split_module_names(matches, source)


def read_powershell(source: bytes, run_query: RunQuery) -> Iterator[Match]:
    """A name is written without its sigil and its scope, as in `$script:count`."""
    for match in run_query(source):
        if name := match.get("name"):
            written = name.of(source)
            match["name"] = Span(name.start + max(written.rfind(b":") + 1, written.startswith(b"$")), name.end)
        yield match


def read_terraform(source: bytes, run_query: RunQuery) -> Iterator[Match]:
    """Name each block as other blocks refer to it: `var.region`, `data.aws_ami.base`."""
    for match in run_query(source):
        if owner := match.get("owner"):
            match["owner"] = owner._replace(text=_TERRAFORM_OWNERS.get(owner.of(source), ""))
        yield match


def plain_cmake_brackets(source: bytes) -> bytes:
    """The grammar misses the end of `[=[a]]=]`."""
    return source.replace(b"]]=", b" ]=")


def free_form_fortran(source: bytes) -> bytes:
    """Fixed-form source, with its comments and continuation lines written in the free form."""
    if not _FIXED_FORM_START.search(source) or _FREE_FORM_LINE.search(_without_first_column_comments(source)):
        return source
    lines = _without_first_column_comments(source).split(b"\n")
    text = bytearray(b"\n".join(lines))
    start = 0
    for line in lines:
        if line[:5].isspace() and line[5:6] not in b" 0\t\r":
            text[start + 5] = ord("&")
        start += len(line) + 1
    return bytes(text)


def _without_first_column_comments(source: bytes) -> bytes:
    return re.sub(rb"(?m)^[cC*!][^\n]*+", lambda comment: b"!".ljust(len(comment[0])), source)


def _without_own_calls(matches: list[Match]) -> list[Match]:
    named = {span for match in matches for capture, span in match.items() if capture in ("name", "label")}
    return [match for match in matches if match.get("call") not in named]


def _join_clauses(matches: Iterable[Match], source: bytes) -> list[Match]:
    """Make one definition of a function's signature and clauses, where no other definition stands between them."""
    joined = [match for match in matches if "name" not in match]
    previous: Match = {}
    for match in sorted((each for each in matches if "name" in each), key=_outer_first):
        kind, previous_kind = _function_kind(match), _function_kind(previous)
        if kind and previous_kind and match["name"].of(source) == previous["name"].of(source):
            whole = previous.pop(previous_kind)
            if match["name"] != previous["name"]:
                joined.append({"label": match["name"]})
            previous[kind if previous_kind == "signature" else previous_kind] = Span(whole.start, match[kind].end)
        else:
            joined.append(match)
            if not (previous_kind and match["name"].start < previous[previous_kind].end):
                previous = match
    return joined


def _outer_first(match: Match) -> tuple[int, int]:
    return min(span.start for span in match.values()), -max(span.end for span in match.values())


def _function_kind(match: Match) -> str | None:
    return next((kind for kind in _FUNCTION_KINDS if kind in match), None)


def _split_module_names(matches: list[Match], source: bytes) -> list[Match]:
    """Name a module `Shop.Cart` by its last part. What the file's qualified names start with is its package."""
    modules = [each for each in matches if "name" in each and each.keys() & {"module", "interface", "extension"}]
    parts = [[span_of(word) for word in _QUALIFIED_PART.finditer(source, *each["name"][:2])] for each in modules]
    qualifiers = [each[:-1] for each in parts if len(each) > 1]
    columns = ({word.of(source) for word in column} for column in zip(*qualifiers, strict=False))
    shared = len(list(takewhile(lambda spellings: len(spellings) == 1, columns)))
    for module, words in zip(modules, parts, strict=True):
        if words:
            module["name"] = words[-1]
        if len(words) > shared + 1:
            module["owner"] = words[-2]
    if shared:
        matches.append({"package": Span(qualifiers[0][0].start, qualifiers[0][shared - 1].end)})
    return matches

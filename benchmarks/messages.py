"""Error messages with their values filled in: how often search finds the statement that raises them.

The messages are made from the raises of real projects, by syntax trees that share nothing with the product's matching.
"""

import ast
import random
import re
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node
from tree_sitter_language_pack import get_parser
from vectr.pipeline.search import Searcher

from .corpora import DJANGO, Corpus
from .daemon import indexed
from .results import Row

_MESSAGES_PER_PROJECT = 300
_LEAST_WORDS = 3
# In a template, this stands for a value.
_VALUE = "\0"
_PRINTF = re.compile(r"%(?:\(\w+\))?[-+#0]*[\d.]*[a-zA-Z]")
_BRACES = re.compile(r"(?<!\{)\{[^{}]*\}")
_NOT_SOURCE = re.compile(r"(^|/)(tests?|testdata|examples?|docs?)/|_test\.go$|\.d\.ts$")


class Raise(NamedTuple):
    """A statement that raises an error, and the text of its message."""

    first: int
    last: int
    error: str
    template: str


class Project(NamedTuple):
    corpus: Corpus
    suffix: str
    find_raises: Callable[[str], Iterator[Raise]]


def rows() -> Iterator[Row]:
    for project in PROJECTS:
        ranks = [rank for _, rank in ranks_in(project)]
        first = statistics.mean(rank == 1 for rank in ranks)
        in_three = statistics.mean(rank is not None for rank in ranks)
        measure = f"{len(ranks)} messages of {project.corpus.name}: the raise is first; in three"
        yield Row(measure, "≥ 0.90; 0.97", f"{first:.3f}; {in_three:.3f}", first >= 0.9 and in_three >= 0.97)


def ranks_in(project: Project) -> Iterator[tuple[str, int | None]]:
    """Each message, with the rank of the first of three hits that holds a raise of its template."""
    root = project.corpus.fetch()
    raises, words = _read_project(root, project)
    rng = random.Random(1)
    with indexed(root, vectors=False) as view:
        for template in rng.sample(sorted(raises), min(_MESSAGES_PER_PROJECT, len(raises))):
            message = "".join(_value(rng, words) if each == _VALUE else each for each in template)
            if rng.random() < 0.5:
                message = f"{raises[template][0][1].error}: {message}"
            hits = Searcher(view).search(message, 3).hits
            holding = (
                rank
                for rank, hit in enumerate(hits, 1)
                for path, each in raises[template]
                if hit.file.path == path and hit.first <= each.last and hit.last >= each.first
            )
            yield message, next(holding, None)


def _read_project(root: Path, project: Project) -> tuple[dict[str, list[tuple[str, Raise]]], list[str]]:
    """The raises of its source by their template, and the identifiers in it."""
    raises = defaultdict(list)
    words = set()
    for file in sorted(root.rglob(f"*{project.suffix}")):
        path = file.relative_to(root).as_posix()
        if _NOT_SOURCE.search(path) or not file.is_file():
            continue
        text = file.read_text("utf-8")
        words.update(re.findall(r"\b[A-Za-z]\w{3,24}\b", text))
        for each in project.find_raises(text):
            if len(re.findall(r"[A-Za-z]{2,}", each.template)) >= _LEAST_WORDS:
                raises[each.template].append((path, each))
    return raises, sorted(words)


def _value(rng: random.Random, words: list[str]) -> str:
    """A value such as a program might fill in. Most are the project's own words, which lead a search astray."""
    one, other = rng.sample(words, 2)
    return rng.choice([one, one, f"'{one}'", f"{one}.{other}", f"/srv/{one}/{other}.txt", str(rng.randrange(10_000))])


# Python.


def _python_raises(text: str) -> Iterator[Raise]:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call) and node.exc.args:
            error = ast.unparse(node.exc.func).rpartition(".")[2]
            yield Raise(node.lineno, node.end_lineno or node.lineno, error, _python_template(node.exc.args[0]))


def _python_template(node: ast.expr) -> str:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=parts):
            return "".join(map(_python_template, parts))
        case ast.BinOp(op=ast.Add()):
            return _python_template(node.left) + _python_template(node.right)
        case ast.BinOp(op=ast.Mod()):
            return _PRINTF.sub(_VALUE, _python_template(node.left)).replace("%%", "%")
        case ast.Call(func=ast.Attribute(attr="format", value=template)):
            return _BRACES.sub(_VALUE, _python_template(template)).replace("{{", "{").replace("}}", "}")
        case ast.Call(func=ast.Name(id="_" | "gettext"), args=[template]):
            return _python_template(template)
    return _VALUE


# TypeScript and Go.


def _typescript_raises(text: str) -> Iterator[Raise]:
    for node in _nodes("typescript", text):
        thrown = node.named_children[0] if node.type == "throw_statement" and node.named_children else None
        if thrown and thrown.type == "new_expression" and (argument := _first_argument(thrown)):
            yield _raise_at(node, _text(thrown.child_by_field_name("constructor")), _tree_template(argument))


def _go_raises(text: str) -> Iterator[Raise]:
    for node in _nodes("go", text):
        called = _text(node.child_by_field_name("function")) if node.type == "call_expression" else ""
        if called in ("errors.New", "fmt.Errorf", "panic") and (argument := _first_argument(node)):
            template = _tree_template(argument)
            if called == "fmt.Errorf":
                template = _PRINTF.sub(_VALUE, template).replace("%%", "%")
            yield _raise_at(node, "panic" if called == "panic" else "error", template)


def _tree_template(node: Node) -> str:
    if node.type == "binary_expression" and _text(node.child_by_field_name("operator")) == "+":
        return "".join(_tree_template(each) for each in node.named_children if each.type != "comment")
    if node.type in ("string", "template_string", "interpreted_string_literal", "raw_string_literal"):
        return "".join(map(_tree_template, node.named_children))
    if node.type == "escape_sequence":
        return {"n": "\n", "t": "\t"}.get(_text(node)[1:], _text(node)[1:])
    return _text(node) if node.type.endswith(("_fragment", "_content")) else _VALUE


def _nodes(language: str, text: str) -> Iterator[Node]:
    unvisited = [get_parser(language).parse(text.encode()).root_node]  # pyright: ignore[reportArgumentType]
    while unvisited:
        yield (node := unvisited.pop())
        unvisited += node.named_children


def _first_argument(call: Node) -> Node | None:
    arguments = call.child_by_field_name("arguments")
    return arguments.named_children[0] if arguments and arguments.named_children else None


def _text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def _raise_at(node: Node, error: str, template: str) -> Raise:
    return Raise(node.start_point[0] + 1, node.end_point[0] + 1, error, template)


PROJECTS = (
    Project(DJANGO, ".py", _python_raises),
    Project(Corpus("mongodb", "npm", "mongodb", "6.10.0", "package/src"), ".ts", _typescript_raises),
    Project(
        Corpus("grpc-go", "debian", "golang-google-grpc-dev", "1.33.3-2", "usr/share/gocode/src/*/grpc"),
        ".go",
        _go_raises,
    ),
)

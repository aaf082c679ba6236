import itertools
import json
import random
from pathlib import Path

import pytest
from vectr.pipeline.index import parse_file
from vectr.pipeline.text import split_lines

SAMPLES = Path(__file__).with_name("samples")

# Each symbol with the first line of its chunk, which shows that comments and decorators come with it.
EXPECTED = {
    "sample.py": {
        "load": "# Reads the file.",
        "Cart": "class Cart:",
        "Cart.total": "    @property",
        "Cart.clear": "    async def clear(self):",
    },
    "sample.js": {
        "load": "/** Reads the file. */",
        "double": "export const double = (n) => {",
        "Cart": "class Cart {",
        "Cart.total": "  // Sums the lines.",
        "Cart.clear": "  clear = () => {};",
        "res.send": "res.send = function (body) {",
    },
    "sample.ts": {
        "Line": "export interface Line {",
        "Price": "type Price = number;",
        "Colour": "enum Colour { Red }",
        "load": "export function load(path: string): string;",
        "Cart": "@Injectable()",
        "Cart.total": "  @Memo({",
    },
    "sample.tsx": {"Banner": "export const Banner = ({ text }: Props) => {"},
    "sample.go": {"Cart": "// Cart holds lines.", "Cart.Total": "// Total sums the lines.", "Load": "func Load() {}"},
    "sample.rs": {
        "Cart": "/// Holds lines.",
        "Cart.total": "    /// Sums the lines.",
        "Priced": "trait Priced {",
        "load": "fn load() {}",
    },
    "Sample.java": {
        "Cart": "/** Holds lines. */",
        "Cart.Cart": "    Cart() {}",
        "Cart.total": "    /** Sums the lines. */",
    },
    "sample.c": {"cart": "struct cart {", "line_t": "typedef struct {", "load": "/* Reads the file. */"},
    "sample.cpp": {
        "Cart": "class Cart {",
        "Cart.size": "  int size() const { return 0; }",
        "Cart.total": "// Sums the lines.",
        "largest": "template <typename T>",
    },
    "sample.zig": {"Cart": "/// Holds lines.", "Cart.total": "    /// Sums the lines.", "load": "fn load() void {}"},
}


def chunks_of(name, text):
    parsed, _ = parse_file(1, name, text)
    assert parsed.fallback is None
    return parsed.chunks


@pytest.mark.parametrize("name", EXPECTED)
def test_chunks_follow_definitions(name):
    text = (SAMPLES / name).read_text()
    starts = {}
    for chunk in chunks_of(name, text):
        if chunk.symbol:
            starts.setdefault(chunk.symbol, text.split("\n")[chunk.symbol_first - 1])
    assert starts == EXPECTED[name]


def test_markdown_is_cut_at_headings_but_not_inside_fences():
    text = "---\ntitle: A\n---\n# Install\n\n```sh\n# not a heading\n```\n\nUsage\n-----\nRun it.\n\n## C# ##\n"
    sections = [(chunk.symbol, chunk.symbol_first, chunk.symbol_last) for chunk in chunks_of("a.md", text)]
    assert sections == [("", 0, 0), ("Install", 4, 8), ("Usage", 10, 12), ("C#", 14, 14)]


def test_restructured_text_is_cut_at_titles():
    text = "=====\nGuide\n=====\n\nIntro.\n\nInstall\n-------\n\nText::\n\n    a\n    ---\n"
    assert [(chunk.symbol, chunk.first) for chunk in chunks_of("a.rst", text)] == [("Guide", 1), ("Install", 7)]


@pytest.mark.parametrize("indent", [1, None])
def test_a_notebook_is_cut_into_cells_without_outputs(repo, local, indent):
    cells = [
        {"cell_type": "markdown", "source": ["# Sales\n", "By quarter."]},
        {"cell_type": "code", "outputs": [{"text": ["walrus\n"] * 3000}], "source": ["x = 1\n", 'plot("ocelot")']},
    ]
    saved = repo.write("a.ipynb", json.dumps({"cells": cells}, indent=indent)).read_text().split("\n")
    (hit,) = local.sync().search("ocelot")
    assert (hit["symbol"], hit["content"]) == ("cell 2", '# %% cell 2 (code)\nx = 1\nplot("ocelot")')
    assert "ocelot" in saved[hit["symbol_end_line"] - 1 if indent else 0]
    assert local.search("walrus") == []


@pytest.mark.parametrize("rounds", [20, pytest.param(150, marks=pytest.mark.full)])
@pytest.mark.parametrize("name", [*EXPECTED, "notes.txt"])
def test_no_line_is_left_out_however_the_file_is_mangled(name, rounds):
    chooser = random.Random(name)
    original = (SAMPLES / (name if name in EXPECTED else "sample.py")).read_text().split("\n")
    for _ in range(rounds):
        lines = original * chooser.choice([1, 1, 12])
        for _ in range(chooser.randrange(6)):
            at = chooser.randrange(len(lines) - 1)
            mangled = ["", lines[at] + lines[at + 1], lines[at][: len(lines[at]) // 2], lines[at] + " " + "x" * 4000]
            lines[at : at + chooser.randint(1, 2)] = [chooser.choice(mangled)]
        text = "\n".join(lines)
        covered = {line for chunk in chunks_of(name, text) for line in range(chunk.first, chunk.last + 1)}
        assert covered == set(range(1, len(split_lines(text)) + 1))


def test_other_text_gets_overlapping_windows():
    chunks = chunks_of("notes.txt", "a line\n" * 300)
    assert len(chunks) > 1
    assert all(before.first < after.first <= before.last for before, after in itertools.pairwise(chunks))


def test_a_long_function_is_cut_into_parts_that_know_their_symbol():
    chunks = chunks_of("a.py", "def long():\n" + "    value = compute(1, 2, 3)\n" * 500)
    assert len(chunks) > 1
    assert {(chunk.symbol, chunk.symbol_first, chunk.symbol_last) for chunk in chunks} == {("long", 1, 501)}


@pytest.mark.parametrize(
    ("name", "before", "broken", "after"),
    [
        ("a.py", "def before():\n    pass", "def broken(:\n    x = [1, (2", "def after():\n    pass"),
        ("a.js", "function before() {}", "function broken() { if (x {", "function after() {}"),
        ("a.c", "int before(void) { return 1; }", "int broken(void) { if (x) {", "int after(void) { return 1; }"),
        ("a.go", "func before() {}", "func broken() { for {", "func after() {}"),
        ("a.rs", "fn before() {}", "fn broken() { let x = (", "fn after() {}"),
    ],
)
def test_functions_around_a_syntax_error_are_found(name, before, broken, after):
    symbols = {chunk.symbol for chunk in chunks_of(name, f"{before}\n\n{broken}\n\n{after}\n")}
    assert {"before", "after"} <= symbols

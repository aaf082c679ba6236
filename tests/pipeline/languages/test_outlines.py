"""An outline gives the facts that the whole file's syntax tree gives."""

import dataclasses
import functools
import re
from pathlib import Path

import pytest
from vectr.pipeline.languages import language_of
from vectr.pipeline.parsing import extract_facts
from vectr.pipeline.text import split_lines

WORD = re.compile(rb"[a-z]{3,}|\w\(")
PYTHON = [
    'def f():\n    """Calls g(), in words.\n\nAt the margin: h()\n"""\n    return k(1)  # m()\n    # n()\n\nx = 1\n',
    "def f(a=(1, (2,))):\n    return g(a)\n",
    "def f():\n    x = g(1,\n2)\n    h()\ny = 1\n",
    "def f():\n    x = 1 + \\\ng()\n    h()\n",
    "def f():\n    g\n    (a, b) = h()\n    if (a):\n        return (b)\n",
    "def f():\n    return f'{g()} h()' + 'k()'\n",
    "class A:\n\tasync def f(self) -> int:\n\t\tawait self.größe (1)\n\tdef g(self):\n\t\tself.a, b = 1, 2\n",
    "class A:\n    def f(self):\n        self.a: int\n    def g(self):\n        if self.b:\n            h(self.c)\n",
    "def f():\n    import os\ndef g():\n    return lambda: h()\ndef k():\n    class B: pass\n",
    "def f(x):\n    match x:\n        case Point(a):\n            g()\n",
    "def f():\n    return g('\\'', \"#\", r'\\\\')",
    "class A:\n    def f(self):\n        self.größe = 1\n    def g(self):\n        self.a, d['k' + k] = h()\n",
    "class A:\n    def f(self):\n        self.a \\\n= 1\n    def g(self):\n        self.b, \\\n c = h \\\n (1)\n",
    "def f():\n    x = '''left open\n    g()\ndef h():\n    k()\n",
    "def make(app):\n    app.add_url_rule('/cart', view_func=cart)\n",
]
C = [
    '/* Adds. */\nint f(int a)\n{\n\t/* g() */\n\treturn h(a, "k()") + sizeof(a) + s->op\n\t\t(1);\n}\n',
    "int f(void)\n{\n#define INNER 1\n\tg(*p);\n}\n",
    "int f(void)\n{\n\tstruct local { int a; } b;\n\tg();\n}\n",
    "int f(void)\n{\n\tstruct __attribute__((packed)) local { int a; } b;\n\tg();\n}\n",
    'int f(void)\n{\n#include "steps.inc"\n\tg();\n}\n',
    "int f(void)\n{\n\textern int g(int);\n\th(is_extern, g(1));\n}\n",
    'static const char *names[] = { "a", NAME(b) };\n// Two lines.\n#define TWO(a) \\\n\t(a)\nint after;\n',
    "#define A 1 /* It goes\n\ton. */\n#define B 2\nstruct s {\n\tint a;\n#define C 3\n\tint b;\n};\n",
]


def facts(language, text):
    source = text.encode()
    found, _ = extract_facts(language, source, split_lines(text))

    def spans(kind):
        return list(zip(found.offsets(kind)[::2], found.offsets(kind)[1::2], strict=True))

    assert spans("text") == sorted(spans("text"))
    definitions = found.definitions
    return {
        "definitions": [
            (each.kind, each.symbol, each.first, each.name_at, definitions[each.parent].name * (each.parent >= 0))
            for each in definitions
        ],
        "ends": [each.end for each in definitions if each.kind == "function"],
        "imports": found.imports,
        "routes": found.routes,
        "marks": {kind: sorted(spans(kind)) for kind in ("call", "scope", "base", "decorator")},
        "words in text": [word.start() for span in spans("text") for word in WORD.finditer(source, *span)],
    }


def check(path, text):
    language = language_of(path, text)
    assert facts(language, text) == facts(whole(language), text), path


@functools.cache
def whole(language):
    return dataclasses.replace(language, outline=None)


@pytest.mark.parametrize(("path", "text"), [*(("a.py", each) for each in PYTHON), *(("a.c", each) for each in C)])
def test_awkward_code(path, text):
    check(path, f"\n{text}")


def test_the_projects_own_code():
    files = sorted((Path(__file__).parents[3] / "pipeline" / "index").glob("*.py"))
    assert files
    for file in files:
        check(file.name, file.read_text("utf-8"))


@pytest.mark.parametrize(("path", "text"), [("a.py", PYTHON[0]), ("a.c", C[0])])
def test_a_plain_body_is_left_out(path, text):
    assert b"return" not in language_of(path, text).outline(f"\n{text}".encode()).text


def test_a_type_before_a_pointer_to_a_function_is_not_called():
    source = b"void f(void)\n{\n\tu32 (*hash)(int) = g(*p);\n}\n"
    assert extract_facts(language_of("a.c", ""), source, split_lines(source.decode()))[1] == {b"g"}


def test_a_loop_that_a_macro_makes_is_no_function():
    text = "void f(void)\n{\n\tint cpu;\n\n\tfor_each_cpu(cpu) {\n\t\tg(cpu);\n\t}\n}\n"
    assert [symbol for _, symbol, *_ in facts(language_of("a.c", text), text)["definitions"]] == ["f"]

"""Languages are declared in one place, and the rest of the pipeline follows from that."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from vectr.pipeline import languages
from vectr.pipeline.languages import all_languages, language_named, language_of, registry
from vectr.pipeline.languages.roles import may_be_test

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    ("path", "text", "language"),
    [
        ("bin/deploy", "#!/usr/bin/env python3\n", "python"),
        ("run", "#!/bin/bash\n", "shell"),
        ("Dockerfile.dev", "", "dockerfile"),
        ("Makefile", "", "make"),
        ("a.h", "int f(void);", "c"),
        ("a.h", "namespace shop {\n}", "cpp"),
        ("a.tsx", "", "typescript"),
        ("LICENSE", "", "text"),
        ("a.h", "#import <Foundation/Foundation.h>\nnamespace shop {\n}", "objective-c"),
        ("a.m", "// Adds up.\nint rest = a\n  % b;", "objective-c"),
        ("a.m", "function y = twice(x)\n  y = 2 * x;\nend", "matlab"),
        ("a.pl", "print 1;", "perl"),
        ("a.pl", "parent(tom, bob).\nolder(X, Y) :- parent(X, Y).", "prolog"),
        ("shop.module", "<?php\n", "php"),
        ("shop.inc", "<?php\n", "php"),
        ("tables.inc", "#define SIZE 3\n", "c"),
        ("debian/shop.install", "usr/bin\n", "text"),
        ("ios/Podfile", "", "ruby"),
        ("config.ru", "", "ruby"),
        ("rules.bzl", "", "python"),
        ("BUILD", "", "python"),
        ("build", "#!/bin/sh\n", "shell"),
        ("blink.ino", "", "cpp"),
        ("config.h.in", "", "c"),
        ("MANIFEST.in", "", "text"),
        ("form.cgi", "#!/usr/bin/perl -w\n", "perl"),
        ("plot", "#!/usr/bin/env Rscript\n", "r"),
        ("Jenkinsfile", "", "groovy"),
        ("Jenkinsfile.release", "", "groovy"),
    ],
)
def test_languages_are_told_by_name_and_content(path, text, language):
    assert language_of(path, text).name == language


def test_a_dialect_does_not_take_its_languages_name():
    assert language_named("TypeScript") is language_of("a.ts", "") is not language_of("a.tsx", "")


def test_no_suffix_is_claimed_twice():
    suffixes = [suffix for language in all_languages() for suffix in language.suffixes]
    assert len(suffixes) == len(set(suffixes))


def test_a_language_adds_its_own_conventions_for_test_files():
    assert all(
        map(may_be_test, ["tests/a.rs", "a_test.go", "conftest.py", "CartTest.java", "CartSpec.scala", "ApiIT.kt"])
    )
    assert not any(map(may_be_test, ["conftest.js", "CartTest.py", "Test2.java", "contest.py"]))


def mentions_of_languages(code):
    """The names of languages in some code, and its tests of a language's name. Prose may give examples."""
    names = {each.name for each in all_languages() if each.is_parsed or each.headings} | {*registry.language_folders()}
    suffixes = tuple(f".{suffix}" for each in all_languages() if each.is_parsed for suffix in each.suffixes)
    tree = ast.parse(code)
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        match node:
            case ast.Constant(value=str(text)) if node not in docstrings:
                if text in names or text.endswith(suffixes):
                    yield text
            case ast.Name(id=name) | ast.Attribute(attr=name) | ast.FunctionDef(name=name) | ast.alias(name=name):
                yield from names.intersection(name.lower().split("_"))
            case ast.ImportFrom(module=str(module)):
                yield from names.intersection(module.split("."))
            case ast.Compare(left=left) if re.search(r"language\.name$", ast.unparse(left)):
                yield ast.unparse(node)


@pytest.mark.parametrize("package", ["parsing", "graph"])
def test_a_package_names_no_language(package):
    files = list((ROOT / "pipeline" / package).rglob("*.py"))
    assert files
    found = [(file.name, mention) for file in files for mention in mentions_of_languages(file.read_text("utf-8"))]
    assert found == [], "Add a field to Language instead"


@pytest.mark.parametrize(
    "code",
    ["x = 'go'", "path.endswith('.rb')", "def _find_rust(): pass", "from ..languages.c import X", "language.name == x"],
)
def test_a_named_language_is_caught(code):
    assert list(mentions_of_languages(code))


@pytest.mark.parametrize("file", ["go/go.scm", "go/__init__.py", "plain.py", "by_name/r.scm", "new/__init__.py"])
def test_the_fingerprint_changes_with_any_declaration_or_query(tmp_path, monkeypatch, file):
    original = languages.fingerprint()
    copy = shutil.copytree(registry._FOLDER, tmp_path / "languages", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(registry, "_FOLDER", copy)
    uncached = languages.fingerprint.__wrapped__
    assert uncached() == original
    (copy / file).parent.mkdir(exist_ok=True)
    with (copy / file).open("a") as changed:
        changed.write("\n")
    assert uncached() != original


@pytest.mark.full
def test_the_how_to_adds_a_working_language(tmp_path):
    package = tmp_path / "vectr"
    for folder in ("api", "cli", "memory", "pipeline", "workers", "tests"):
        shutil.copytree(ROOT / folder, package / folder)
    shutil.copy(ROOT / "pyproject.toml", package)
    (package / "__init__.py").touch()

    page = (ROOT / "docs/how-to/add-a-language.md").read_text("utf-8")
    files = re.findall(r"`(\S+gleam\S+)`.*?```\w+\n(.*?)```", page, flags=re.DOTALL)
    assert len(files) == 4
    for path, text in files:
        (package / path).parent.mkdir(exist_ok=True)
        (package / path).write_text(text)

    command = [sys.executable, "-m", "pytest", "-q", "tests/pipeline/languages", "-k", "gleam"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(command, cwd=package, env=environment, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stdout

"""Python, with pytest's fixtures, and the routes of Flask, FastAPI and Django."""

import builtins
import posixpath
import re
import sys
import tomllib

from ..language import Language, SymbolText
from ..modules import SOURCE_FOLDERS, ProjectFiles, first_existing, folders_above, join, matches_ending_with, nearest
from ..roles import may_be_example, may_be_test
from ..runners import python_runner
from .django import DJANGO_ROUTES
from .flask import FLASK_ROUTES
from .outline import outline

_PROTOCOL = re.compile(rb"class \w+\([^()]{0,200}\bProtocol\b")
_FIXTURE = re.compile(rb"@[\w.]*\bfixture\b")


def _find_module(files: ProjectFiles, importer: str, module: str) -> str | None:
    name = module.lstrip(".")
    path = name.replace(".", "/")
    if dots := len(module) - len(name):
        base = join(posixpath.dirname(importer), *[".."] * (dots - 1), path)
        return first_existing(files, join(base, "__init__.py"), f"{base}.py", f"{base}.pyi")

    package, _, inner = path.partition("/")
    matches = matches_ending_with(files, f"{path}.py", f"{path}/__init__.py")
    matches = [each for each in matches if _is_import_root(files, each.root, importer, package)]
    workspace_is_the_package = package == files.root_name and files.exists("__init__.py")
    if not matches and workspace_is_the_package:
        return first_existing(files, join(inner, "__init__.py"), f"{inner}.py")
    return nearest(importer, matches)


def _is_import_root(files: ProjectFiles, root: str, importer: str, package: str) -> bool:
    """Whether the importer would find this top-level package in that folder."""
    if files.exists(join(root, "__init__.py")):  # Inside a package, `import json` is not its json.py.
        return False
    if root in ("", posixpath.dirname(importer)):
        return True
    if package in sys.stdlib_module_names:
        return False
    if root in folders_above(importer):
        return True
    is_installed = posixpath.basename(root) in SOURCE_FOLDERS or files.exists(join(root, package, "__init__.py"))
    return is_installed and not (may_be_test(f"{root}/") or may_be_example(f"{root}/"))


def _package_of(module: str) -> str:
    package = module.partition(".")[0]
    return "" if package in sys.stdlib_module_names else package or module


def _is_fixture(function: SymbolText) -> bool:
    return _FIXTURE.search(function.preamble) is not None


def _fixture_files(files: ProjectFiles, function: SymbolText, parameter: str) -> list[str]:
    """pytest fills the parameters of a test or a fixture from its own file, or from a conftest.py above it."""
    if not (function.name.startswith("test") or _is_fixture(function)):
        return []
    if b"parametrize" in function.preamble and parameter.encode() in function.preamble:
        return []
    conftests = files.of_module("conftest")
    above = [path for path in conftests if f"/{function.path}".startswith(posixpath.dirname(f"/{path}"))]
    return [function.path, *sorted(above, key=len, reverse=True)]


def _scripts(pyproject: str) -> dict[str, str]:
    return dict(tomllib.loads(pyproject)["project"]["scripts"])


LANGUAGE = Language(
    name="python",
    # Starlark, of Bazel and Tilt, is a part of Python.
    suffixes=("py", "pyi", "pyw", "wsgi", "bzl", "bazel", "star"),
    other_names=("pypy", "starlark", "build", "workspace", "buck", "tiltfile", "sconstruct", "sconscript", "wscript"),
    queries=("python/python.scm",),
    outline=outline,
    reference_queries=("python/references.scm",),
    routes=(FLASK_ROUTES, DJANGO_ROUTES),
    find_module=_find_module,
    folder_modules=("__init__",),
    has_submodules=True,
    builtins=frozenset(dir(builtins)),
    receiver_implies_member=True,
    self_words=("self", "cls"),
    self_is_variable=True,
    members_in_other_files=False,
    test_paths=re.compile(r"(^|/)conftest\.py$", re.IGNORECASE),
    is_fixture=_is_fixture,
    fixture_files=_fixture_files,
    entry_files=("__main__", "manage", "wsgi", "asgi"),
    manifest="pyproject.toml",
    manifest_commands=_scripts,
    hoists_variables=True,
    transparent_types=frozenset("Optional Final ClassVar Annotated Type type".split()),
    class_body_is_scope=True,
    is_typed=False,
    package_of=_package_of,
    dependency_files=("pyproject.toml", "requirements.txt", "setup.py", "setup.cfg", "Pipfile"),
    test_runner=python_runner,
    is_structural=lambda symbol: _PROTOCOL.match(symbol.head) is not None,
)

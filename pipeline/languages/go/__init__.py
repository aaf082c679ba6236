"""Go, whose packages are folders under a go.mod."""

import re

from ..language import Language, Linking
from ..modules import ProjectFiles, join
from ..runners import go_runner
from .routes import GO_ROUTES

_STANDARD_ROOTS = """
    archive bufio bytes cmp compress container context crypto database debug embed encoding errors expvar flag fmt go
    hash html image io iter log maps math mime net os path plugin reflect regexp runtime slices sort strconv strings
    sync syscall testing text time unicode unique unsafe"""
_BUILTINS = """
    any append bool byte cap clear close copy delete error float32 float64 int int8 int16 int32 int64 len make max min
    new panic print println recover rune string uint uint8 uint16 uint32 uint64 uintptr"""
_MODULE_LINE = re.compile(rb"(?m)^module\s+(\S+)")


def _find_folder(files: ProjectFiles, module: str) -> str | None:
    own_modules = files.packages("go.mod", _MODULE_LINE)
    for name in sorted(own_modules, key=len, reverse=True):
        if f"{module}/".startswith(f"{name}/"):
            return join(own_modules[name], module[len(name) + 1 :])
    return None


def _module_of(package: str) -> str:
    """A host and an account are enough to find a requirement by. The standard library's paths name no host."""
    parts = package.split("/")
    return "/".join(parts[:3]) if "." in parts[0] or parts[0] not in _STANDARD_ROOTS.split() else ""


def _package_name(module: str) -> str:
    """A package is known by the last part of its path, less any version."""
    return re.sub(r"[/.]v\d+$", "", module).rpartition("/")[2].removeprefix("go-")


LANGUAGE = Language(
    name="go",
    suffixes=("go",),
    other_names=("golang",),
    queries=("go/go.scm",),
    reference_queries=("go/references.scm",),
    routes=(GO_ROUTES,),
    linking=Linking.FOLDERS,
    find_folder=_find_folder,
    default_alias=_package_name,
    builtins=frozenset(_BUILTINS.split()),
    capitalizes_functions=True,
    receiver_implies_member=True,
    self_words=(),
    super_words=(),
    has_implicit_interfaces=True,
    has_multiple_results=True,
    embeds_bases=True,
    package_of=_module_of,
    dependency_files=("go.mod",),
    test_runner=go_runner,
)

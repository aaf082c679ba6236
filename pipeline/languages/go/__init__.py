"""Go, whose packages are folders under a go.mod."""

import re

from ..language import Language, Linking
from ..modules import ProjectFiles, join
from .routes import GO_ROUTES

_MODULE_LINE = re.compile(rb"(?m)^module\s+(\S+)")


def _find_folder(files: ProjectFiles, module: str) -> str | None:
    own_modules = files.packages("go.mod", _MODULE_LINE)
    for name in sorted(own_modules, key=len, reverse=True):
        if f"{module}/".startswith(f"{name}/"):
            return join(own_modules[name], module[len(name) + 1 :])
    return None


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
    builtins=frozenset("append cap clear close copy delete len make max min new panic print println recover".split()),
    # `[]Line{}` starts like an empty list.
    literals_are_builtin=False,
    has_struct_literals=True,
    capitalizes_functions=True,
    receiver_implies_member=True,
    self_words=(),
    super_words=(),
    has_implicit_interfaces=True,
)

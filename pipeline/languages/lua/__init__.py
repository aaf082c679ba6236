"""Lua."""

import posixpath

from ..language import Language, has_title
from ..modules import SOURCE_FOLDERS, ProjectFiles, folders_above, matches_ending_with, nearest


def _find_module(files: ProjectFiles, importer: str, module: str) -> str | None:
    path = module.replace(".", "/")
    folders = folders_above(importer)
    matches = matches_ending_with(files, f"{path}.lua", f"{path}/init.lua")
    reachable = [each for each in matches if each.root in folders or posixpath.basename(each.root) in SOURCE_FOLDERS]
    return nearest(importer, reachable)


LANGUAGE = Language(
    name="lua",
    suffixes=("lua", "rockspec", "nse"),
    other_names=("luajit",),
    queries=("lua/lua.scm",),
    reference_queries=("lua/references.scm",),
    find_module=_find_module,
    folder_modules=("init",),
    has_default_exports=True,
    builtins=frozenset("assert error io ipairs math os pairs pcall print require string table tostring type".split()),
    self_words=("self",),
    super_words=(),
    members_in_other_files=False,
    is_test_case=has_title,
    is_typed=False,
)

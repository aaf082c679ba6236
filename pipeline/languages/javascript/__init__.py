"""JavaScript, with the module rules of Node and of tsconfig.json. TypeScript builds on this declaration."""

import contextlib
import json
import posixpath
import re
from functools import lru_cache

from ... import jsonc
from ..language import Language, has_title
from ..modules import ProjectFiles, folders_above, join
from ..registry import module_name
from .express import EXPRESS_ROUTES

_SCRIPT_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts")
_PACKAGE_NAME = re.compile(rb'"name"\s*:\s*"([^"]+)"')
_BUILTINS = """
    Array Boolean Buffer Date Error JSON Map Math Number Object Promise Reflect RegExp Set String Symbol URL
    clearTimeout console document fetch parseFloat parseInt process require setInterval setTimeout window"""


def _find_module(files: ProjectFiles, importer: str, module: str) -> str | None:
    if module.startswith("."):
        bases = [join(posixpath.dirname(importer), module)]
    elif module.startswith(("@/", "~/")):  # The usual aliases for a package's own source folder.
        bases = _by_tsconfig(files, importer, module)
        bases += [join(folder, source, module[2:]) for folder in folders_above(importer) for source in ("src", "")]
    else:
        bases = _by_tsconfig(files, importer, module) + _in_own_package(files, module)
    for base in bases:
        if path := _script_at(files, base):
            return path
    return None


def _script_at(files: ProjectFiles, base: str) -> str | None:
    """The file that a path means, once a suffix or `/index` is added."""
    stem = re.sub(r"\.[cm]?jsx?$", "", base)  # TypeScript names its own files by their output.
    candidates = [base, *(stem + ending for ending in _SCRIPT_ENDINGS)]
    candidates += [join(base, f"index{ending}") for ending in _SCRIPT_ENDINGS]
    # Two look-ups by name cost less than one for each candidate.
    existing = {*files.of_module(module_name(f"{stem}.js"), stem), *files.of_module(posixpath.basename(base), base)}
    return next((path for path in candidates if path in existing), None)


def _in_own_package(files: ProjectFiles, module: str) -> list[str]:
    """Where the module may be, if it is in a package of this repository."""
    for name, folder in files.packages("package.json", _PACKAGE_NAME).items():
        if f"{module}/".startswith(f"{name}/"):
            inner = module[len(name) + 1 :]
            return [join(folder, source, inner) for source in ("src", "", "lib")]
    return []


def _by_tsconfig(files: ProjectFiles, importer: str, module: str) -> list[str]:
    """Where the configs above the importer send the module, the nearest config first."""
    folders = folders_above(importer)
    configs = files.of_module("tsconfig") + files.of_module("jsconfig")
    bases = []
    for config in sorted(configs, key=lambda path: -path.count("/")):
        folder = posixpath.dirname(config)
        if folder in folders:
            with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError):  # It may be malformed.
                bases += _alias_targets(_compiler_options(files.read(config)), folder, module)
    return bases


@lru_cache(maxsize=64)
def _compiler_options(config: bytes) -> dict:
    return jsonc.loads(config.decode())["compilerOptions"]


def _alias_targets(options: dict, folder: str, module: str) -> list[str]:
    """Where one config's `paths` and `baseUrl` send the module."""
    targets = []
    for pattern, replacements in options.get("paths", {}).items():
        wildcard = _wildcard_text(pattern, module)
        if wildcard is not None:
            targets += [each.replace("*", wildcard, 1) for each in replacements]
    if "baseUrl" in options:
        targets.append(module)
    return [join(folder, options.get("baseUrl", "."), target) for target in targets]


def _wildcard_text(pattern: str, module: str) -> str | None:
    """What the `*` of a `paths` pattern stands for, or None if it does not match. TypeScript allows only one."""
    before, star, after = pattern.partition("*")
    if not star:
        return "" if pattern == module else None
    rest = module[len(before) :]
    return rest.removesuffix(after) if module.startswith(before) and rest.endswith(after) else None


def _commands(package_json: str) -> dict[str, str]:
    package = json.loads(package_json)
    binaries = package.get("bin", {})
    commands = {package["name"]: binaries} if isinstance(binaries, str) else dict(binaries)
    if "main" in package:
        commands["main"] = package["main"]
    return commands


LANGUAGE = Language(
    name="javascript",
    suffixes=("js", "jsx", "mjs", "cjs"),
    other_names=("node", "nodejs"),
    queries=("javascript/ecmascript.scm", "javascript/javascript.scm", "javascript/jsx.scm"),
    reference_queries=(
        "javascript/ecmascript-references.scm",
        "javascript/references.scm",
        "javascript/jsx-references.scm",
    ),
    routes=EXPRESS_ROUTES,
    find_module=_find_module,
    folder_modules=("index",),
    import_suffixes=("js", "jsx", "mjs", "cjs"),
    has_default_exports=True,
    builtins=frozenset(_BUILTINS.split()),
    separators=(".", "?.", "!."),
    sigils=b"$",
    # Only an arrow function keeps the `this` around it.
    own_this_prefixes=(b"function", b"async function"),
    members_in_other_files=False,
    manifest="package.json",
    manifest_commands=_commands,
    is_test_case=has_title,
)

"""From a path as JavaScript writes it to a file, and the pieces that all of its configs share."""

import posixpath
import re
from functools import lru_cache
from typing import Any, NamedTuple

from ... import jsonc
from ..modules import ProjectFiles, join
from ..registry import module_name

_SCRIPT_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts")
_PLATFORM_ENDINGS = tuple(
    f".{platform}{ending}" for platform in ("native", "web", "ios", "android") for ending in _SCRIPT_ENDINGS[:4]
)
_ENDINGS = (*_SCRIPT_ENDINGS, ".vue", ".svelte", *_PLATFORM_ENDINGS, ".d.ts", ".d.mts", ".d.cts")
# TypeScript names its own files by their output.
_OUTPUT_SUFFIX = re.compile(r"\.(?:[cm]?jsx?|d\.[cm]?ts)$")
_PACKAGE_NAME = re.compile(rb'"name"\s*:\s*"([^"]+)"')


class Alias(NamedTuple):
    """A rule that sends modules to a path. Either side may have one `*`."""

    pattern: str
    target: str

    def apply(self, module: str) -> str | None:
        """Where it sends the module. None if the pattern does not match."""
        before, star, after = self.pattern.partition("*")
        if not star:
            return self.target if module == before else None
        rest = module[len(before) :]
        if not (module.startswith(before) and rest.endswith(after)):
            return None
        return self.target.replace("*", rest.removesuffix(after), 1)


def prefix_aliases(prefix: str, target: str) -> list[Alias]:
    """The rules for a name that stands for a folder: one for the name itself, and one for what is below it."""
    prefix = prefix.removesuffix("/")
    return [Alias(prefix, target), Alias(f"{prefix}/*", posixpath.join(target, "*"))]


def alias_targets(aliases: list[Alias], module: str) -> list[str]:
    """Where the rules send a module, the most specific rule first."""
    found = [(each.pattern, target) for each in aliases if (target := each.apply(module)) is not None]
    found.sort(key=lambda match: ("*" in match[0], -match[0].find("*")))
    return [target for _, target in found]


def without_output_suffix(path: str) -> str:
    return _OUTPUT_SUFFIX.sub("", path)


def declarations_path(path: str) -> str | None:
    """Where the types of a JavaScript file would be: `a.d.mts` for `a.mjs`."""
    stem, _, suffix = path.rpartition(".")
    return f"{stem}.d.{suffix.replace('js', 'ts')}" if suffix in ("js", "mjs", "cjs") else None


def script_at(files: ProjectFiles, base: str) -> str | None:
    """The file that a path means, once a suffix or `/index` is added. A script goes before its declarations."""
    stem = without_output_suffix(base)
    # Two look-ups by name cost less than one for each candidate.
    existing = {*files.of_module(module_name(f"{stem}.js"), stem), *files.of_module(posixpath.basename(base), base)}
    if not existing:
        return None
    if base in existing and ".d." not in posixpath.basename(base):
        return base
    candidates = (start + ending for start in (stem, join(base, "index")) for ending in _ENDINGS)
    return next((path for path in candidates if path in existing), None)


def read_json(files: ProjectFiles, path: str) -> dict[str, Any]:
    """The object in a JSON file, which must not be changed. Empty if the file is missing or malformed."""
    return _parsed_json(files.read(path))


@lru_cache(maxsize=512)
def _parsed_json(text: bytes) -> dict[str, Any]:
    try:
        return as_object(jsonc.loads(text.decode(errors="replace")))
    except ValueError:
        return {}


def as_object(value: object) -> dict[str, Any]:
    """A config's value if it is an object, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def as_strings(value: object) -> list[str]:
    """The strings of a config's value, which should be one string or a list of them."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def split_package(module: str) -> tuple[str, str]:
    """A module's package, which may have a scope, and its path within that."""
    parts = module.split("/")
    length = 2 if module.startswith("@") else 1
    return "/".join(parts[:length]), "/".join(parts[length:])


def package_folder(files: ProjectFiles, package: str) -> str | None:
    """The folder of this repository's package of that name."""
    return files.packages("package.json", _PACKAGE_NAME).get(package)

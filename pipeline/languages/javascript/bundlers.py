"""The aliases in the configs of bundlers and test runners. They are code, so they are read by their shape, never run.

A path is taken to be the strings of its expression in order, so `path.resolve(__dirname, "src", "ui")` is `src/ui`.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from ..modules import ProjectFiles, join, per_request
from .packages import package_around
from .paths import Alias, prefix_aliases

_TOOLS = """
    vite vitest webpack rspack rsbuild rollup rolldown esbuild tsup babel metro craco next nuxt svelte astro vue
    quasar electron jest"""
_CONFIG_NAME = re.compile(r"webpack\.|[\w.-]{1,60}\.conf")
_OTHER_CONFIGS = (".babelrc", ".babelrc.js", ".babelrc.json", "package.json", "deno.json", "deno.jsonc")
_MAX_CONFIG_BYTES = 100_000
# An entry is short. This bounds the work on brackets that are never closed.
_MAX_ENTRY_TOKENS = 80
_MAX_TABLES = 20
_MAX_ALIASES = 600

# Comments, strings, regular expressions, words and single marks. What is never closed is consumed whole.
_TOKEN = re.compile(
    r"""//.*+|/\*(?:[^*]|\*(?!/))*+(?:\*/)?|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`[^`]*+`?"""
    r"""|/\^(?:[^/\\\n]|\\.)*+/?|[\w$]++|\S"""
)
_QUOTES = ("'", '"', "`")
_TABLE_KEYS = frozenset({"alias", "aliases", "entries", "_moduleAliases", "extraNodeModules", "resolveAlias"})
_ROOT_KEYS = frozenset({"modules", "root", "modulePaths", "moduleDirectories"})
_PLACEHOLDER = re.compile(r"<rootDir>|\$\{[^{}]*+\}")
_GROUP = re.compile(r"\(\.[*+]\??\)")
_BACKREFERENCE = re.compile(r"[$\\]1")

Tokens = list[str]


@per_request
def aliases_in(files: ProjectFiles, folder: str) -> list[Alias]:
    """The aliases that hold for the files below a folder, with paths as the index has them."""
    configs = _configs_by_folder(files, "").get(folder, [])
    others = [path for name in _OTHER_CONFIGS if files.exists(path := join(folder, name))]
    aliases = [
        Alias(pattern, join(base, target.lstrip("/")))
        for path in configs + others
        for pattern, target in _read_aliases(files.read(path)[:_MAX_CONFIG_BYTES], "deno" in posixpath.basename(path))
        # A config in a folder such as build/ may start its paths there, or where it is run.
        for base in dict.fromkeys([posixpath.dirname(path), folder])
    ]
    if any(posixpath.basename(path).startswith("nuxt.") for path in configs):
        for prefix, target in (("~", "app"), ("@", "app"), ("~~", ""), ("@@", ""), ("#shared", "shared")):
            aliases += prefix_aliases(prefix, join(folder, target))
    return aliases


@per_request
def _configs_by_folder(files: ProjectFiles, _: str) -> dict[str, list[str]]:
    """The tools' configs, by the folder whose files they apply to."""
    by_folder = defaultdict(list)
    for tool in _TOOLS.split():
        for path in files.of_module(tool):
            folder, name = posixpath.split(path)
            if _CONFIG_NAME.match(name):
                by_folder[folder].append(path)
                package = package_around(files, folder)
                if package not in (None, folder):
                    by_folder[package].append(path)
    return by_folder


@lru_cache(maxsize=512)
def _read_aliases(config: bytes, is_import_map: bool) -> list[Alias]:
    tokens = [each for each in _TOKEN.findall(config.decode(errors="replace")) if not each.startswith(("//", "/*"))]
    table_keys = _TABLE_KEYS | {"imports"} if is_import_map else _TABLE_KEYS
    return list(islice(_Config(tokens).aliases(table_keys), _MAX_ALIASES))


class _Config:
    """The tokens of one config."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        # Where the value of each variable starts.
        self._variables = {
            tokens[at + 1]: at + 3
            for at in range(len(tokens) - 3)
            if tokens[at] in ("const", "let", "var") and tokens[at + 2] == "="
        }

    def aliases(self, table_keys: frozenset[str]) -> Iterator[Alias]:
        """The aliases of each table, such as `alias: { … }`, and of each assignment to one."""
        tokens = self._tokens
        tables = 0
        for at in range(len(tokens) - 4):
            key = _unquoted(tokens[at])
            if key not in table_keys and key not in _ROOT_KEYS and key != "moduleNameMapper":
                continue
            if tokens[at + 1] in (":", "="):
                tables += 1
                if tables <= _MAX_TABLES:
                    yield from self._table(key, self._variables.get(tokens[at + 2], at + 2))
            elif key == "alias":
                yield from self._assignments(at + 1)

    def _table(self, key: str, at: int) -> Iterator[Alias]:
        opening = self._tokens[at]
        if key in _ROOT_KEYS:
            roots = map(self._path, self._entries(at)) if opening == "[" else ()
            yield from (Alias("*", posixpath.join(root, "*")) for root in roots if root is not None)
        elif opening == "{":
            for entry in self._entries(at):
                if entry[1:2] == [":"]:
                    yield from self._alias(entry[0], entry[2:], is_regex=key == "moduleNameMapper")
        elif opening == "[":
            for entry in self._entries(at):
                fields = {_unquoted(each[0]): each[2:] for each in _Config(entry)._entries(0)}
                if fields.get("find") and "replacement" in fields:
                    yield from self._alias(fields["find"][0], fields["replacement"])

    def _assignments(self, at: int) -> Iterator[Alias]:
        """What follows `alias` in `alias["@"] = path` and in `alias.set("@", path).set(…)`."""
        tokens = self._tokens
        if tokens[at] == "[" and tokens[at + 2 : at + 4] == ["]", "="]:
            yield from self._alias(tokens[at + 1], self._expression(at + 4))
        while tokens[at : at + 3] == [".", "set", "("] and tokens[at + 4 : at + 5] == [","]:
            value = self._expression(at + 5)
            yield from self._alias(tokens[at + 3], value)
            at += len(value) + 6

    def _alias(self, key: str, value: Tokens, is_regex: bool = False) -> list[Alias]:
        if value[:1] == ["["]:  # Alternatives.
            value = _Config(value)._expression(1)
        target = self._path(value)
        if target is None:
            return []
        name = key[1:-1] if key.startswith("/") else _unquoted(key)
        if is_regex or name.startswith("^"):
            return _regex_aliases(name, target)
        return [Alias(name[:-1], target)] if name.endswith("$") else prefix_aliases(name, target)

    def _entries(self, opening: int) -> Iterator[Tokens]:
        """What stands between the commas of a list or an object."""
        at = opening + 1
        while entry := self._expression(at):
            yield entry
            at += len(entry) + 1
            if self._tokens[at - 1 : at] != [","]:
                return

    def _expression(self, start: int) -> Tokens:
        """The tokens from here to the next comma, closing bracket or statement at this depth."""
        tokens = self._tokens[start : start + _MAX_ENTRY_TOKENS]
        depth = 0
        for length, token in enumerate(tokens):
            depth += (token in "([{") - (token in ")]}")
            if depth < 0 or (depth == 0 and token in (",", ";", "const", "let", "var", "export", "module", "return")):
                return tokens[:length]
            if depth == 0 and token == ")" and tokens[length + 1 : length + 2] not in (["."], ["+"], ["="]):
                return tokens[: length + 1]
        return tokens

    def _path(self, expression: Tokens) -> str | None:
        """The path that an expression's strings spell, with those of the variables that it names."""
        parts = []
        for token, following in zip(expression, [*expression[1:], ""], strict=False):
            is_variable = token in self._variables and following not in (".", "(")
            for each in self._expression(self._variables[token]) if is_variable else [token]:
                if each.startswith(_QUOTES):
                    parts.append(_PLACEHOLDER.sub(".", _unquoted(each)))
                elif each in ("__dirname", "dirname", "cwd"):
                    parts.append(".")
        return posixpath.normpath("/".join(parts)) if parts else None


def _unquoted(token: str) -> str:
    return token[1:-1].replace("\\\\", "\\") if token.startswith(_QUOTES) else token


def _regex_aliases(regex: str, target: str) -> list[Alias]:
    """The aliases for a regular expression that is plain text with at most one group, as in `^@/(.*)$`."""
    pattern = _GROUP.sub("*", regex.removeprefix("^").removesuffix("$")).replace("\\", "")
    if "*" in pattern:
        return [Alias(pattern, _BACKREFERENCE.sub("*", target))]
    return [Alias(pattern, target)] if regex.endswith("$") else prefix_aliases(pattern, target)

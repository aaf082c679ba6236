"""Each indexed file's role, from its path, its text, the tree around it and .gitattributes.

Roles are worked out when they are asked for, so that changing one file never leaves another's role stale.
"""

import re
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from ..languages import Role, has_test_name, language_named, may_be_source, path_hints
from ..patterns import Pattern, PatternError, PatternTimeoutError, gitignore_regex
from ..workspace import Workspace
from .catalog_files import PublishedFiles

_ATTRIBUTES = ".gitattributes"
_LINGUIST_ROLES = {
    "linguist-generated": Role.GENERATED,
    "linguist-vendored": Role.VENDORED,
    "linguist-documentation": Role.DOCS,
}
_OWN_ATTRIBUTE = "vectr-role"
_ATTRIBUTE_LINE = re.compile(r'\s*+(?:"([^"]+)"|([^\s#!"]\S*+))\s++(.+)')
_MOST_RULES = 2_000
_LONGEST_GLOB = 500

# A folder that holds one of these is the top of a project.
_PROJECT_FILES = """README.md README.rst README.txt README package.json pyproject.toml setup.py Cargo.toml go.mod
    pom.xml build.gradle build.gradle.kts build.sbt composer.json Gemfile Package.swift CMakeLists.txt mix.exs
    pubspec.yaml""".split()
# A folder with an ambiguous name holds tests if this share of its code is tests.
_SHARE_OF_TESTS = 0.25
_FILES_SAMPLED = 200

_ORDER = {Role.SOURCE: 0, Role.DOCS: 2, Role.TEST: 3, Role.EXAMPLE: 3}
_ORDER_OF_THE_REST = 1


class FileRoles:
    """The roles of the files in one view of the index."""

    def __init__(self, files: PublishedFiles, workspace: Workspace) -> None:
        self._files = files
        self._root_folders = set(workspace.prefixes.values())
        self._by_path: dict[str, Role] = {}
        self._folder_verdicts: dict[str, bool] = {}
        self._rules: dict[str, _Attributes] = {}

    def of(self, path: str) -> Role:
        """The role of a file, or of a folder whose path ends with a slash."""
        if path not in self._by_path:
            roles = self._apply_attributes(path, self._evident_roles(path))
            self._by_path[path] = next((role for role in Role if role in roles), Role.SOURCE) if roles else Role.SOURCE
        return self._by_path[path]

    def is_source(self, path: str) -> bool:
        """Whether the file is the project's own code, and no test or example."""
        return self.of(path) is Role.SOURCE

    def has_folders_role(self, path: str) -> bool:
        """Whether a file whose path `may_be_source` is sure to have the role of its folder. It is quick to tell."""
        return path not in self._with_role_by_text and not self._has_rules

    @cached_property
    def _with_role_by_text(self) -> set[str]:
        return self._generated | self._files.paths_with_role(Role.TEST)

    @cached_property
    def _has_rules(self) -> bool:
        return any(self._attributes_in(folder).rules for folder in self._attribute_files)

    @cached_property
    def overruled_as_source(self) -> list[int]:
        """The ids of the files that are source by .gitattributes, though their paths say otherwise."""
        folders = {
            folder + rule.folder
            for folder in self._attribute_files
            for rule in self._attributes_in(folder).rules
            if rule.removed or rule.chosen is Role.SOURCE
        }
        files = {file for folder in folders for file in self._files.under(folder)}
        return [file.id for file in files if not may_be_source(file.path) and self.is_source(file.path)]

    def order(self, path: str) -> tuple[int, int, str]:
        """A sort key that puts source first and tests last, and shallow paths before deep ones."""
        return _ORDER.get(self.of(path), _ORDER_OF_THE_REST), path.count("/"), path

    def _evident_roles(self, path: str) -> set[Role]:
        hints = path_hints(path)
        roles = set(hints.roles)
        for folder, role in hints.ambiguous_folders:
            if folder not in self._folder_verdicts:
                self._folder_verdicts[folder] = self._lives_up_to_its_name(folder, role)
            if self._folder_verdicts[folder]:
                roles.add(role)
        if hints.has_ambiguous_name and self._files.role_by_text(path) == Role.TEST:
            roles.add(Role.TEST)
        if path in self._generated:
            roles.add(Role.GENERATED)
        return roles

    @cached_property
    def _generated(self) -> set[str]:
        return self._files.paths_with_role(Role.GENERATED)

    def _lives_up_to_its_name(self, folder: str, role: Role) -> bool:
        """Whether a folder such as `test` or `samples` is what it sounds like, and not a package of the source."""
        parent = _parent(folder)
        if self._is_project_top(parent):
            return True
        if role is not Role.TEST:
            return False
        # Maven and others keep tests in `src/test`.
        return f"/{folder}".endswith("/src/test/") or self._holds_tests(folder)

    def _is_project_top(self, folder: str) -> bool:
        return folder in self._root_folders or self._files.has_any([folder + name for name in _PROJECT_FILES])

    def _holds_tests(self, folder: str) -> bool:
        are_tests = [
            by_text == Role.TEST or has_test_name(path)
            for path, name, by_text in self._files.sample_under(folder, _FILES_SAMPLED)
            if (language := language_named(name)) and language.is_parsed
        ]
        return sum(are_tests) >= _SHARE_OF_TESTS * len(are_tests)

    def _apply_attributes(self, path: str, roles: set[Role]) -> set[Role]:
        """As in git, a later line overrules an earlier one, and a deeper file one above it."""
        chosen = None
        for folder in self._attribute_files:
            if path.startswith(folder):
                for rule in self._attributes_in(folder).matching(path.removeprefix(folder)):
                    roles = (roles | rule.added) - rule.removed
                    chosen = rule.chosen or chosen
        return {chosen} if chosen else roles

    def _attributes_in(self, folder: str) -> "_Attributes":
        if folder not in self._rules:
            self._rules[folder] = _parse_attributes(self._files.text(self._attribute_files[folder]))
        return self._rules[folder]

    @cached_property
    def _attribute_files(self) -> dict[str, int]:
        """The id of each .gitattributes by its folder, outer before inner."""
        found = self._files.dot_files(_ATTRIBUTES)
        return dict(sorted((path.removesuffix(_ATTRIBUTES), file) for file, path in found))


def _parent(folder: str) -> str:
    above, slash, _ = folder.removesuffix("/").rpartition("/")
    return above + slash


class _AttributeRule(NamedTuple):
    """A line of .gitattributes that bears on roles."""

    pattern: Pattern
    # All that it matches is below this one, which may be empty.
    folder: str
    added: set[Role]
    removed: set[Role]
    # The role that `vectr-role` gives, which overrules everything else.
    chosen: Role | None


class _Attributes:
    """The rules of one .gitattributes."""

    def __init__(self, rules: list[_AttributeRule]) -> None:
        self.rules = rules
        self.matching = lru_cache(maxsize=10_000 if rules else 0)(self._matching)

    def _matching(self, relative: str) -> list[_AttributeRule]:
        found = []
        for rule in self.rules:
            with suppress(PatternTimeoutError):
                if rule.pattern.search(relative):
                    found.append(rule)
        return found


@lru_cache(maxsize=256)
def _parse_attributes(text: str) -> _Attributes:
    """Read the lines that bear on roles. As in git, one that is not valid is passed over."""
    rules = []
    for line in text.split("\n"):
        parts = _ATTRIBUTE_LINE.match(line) if "linguist-" in line or _OWN_ATTRIBUTE in line else None
        if parts is None or len(glob := parts[1] or parts[2]) > _LONGEST_GLOB:
            continue
        with suppress(PatternError):
            if source := gitignore_regex(glob):
                rules.append(_read_rule(Pattern(source), _fixed_folder(glob), parts[3].split()))
        if len(rules) == _MOST_RULES:
            break
    return _Attributes(rules)


def _fixed_folder(glob: str) -> str:
    """The folders that a glob begins with, before any wildcard."""
    return re.split(r"[*?[\\]", glob.lstrip("/"))[0].rpartition("/")[0]


def _read_rule(pattern: Pattern, folder: str, attributes: list[str]) -> _AttributeRule:
    added, removed, chosen = set(), set(), None
    for attribute in attributes:
        name, _, value = attribute.lower().partition("=")
        if name == _OWN_ATTRIBUTE and value in tuple(Role):
            chosen = Role(value)
        elif role := _LINGUIST_ROLES.get(name.lstrip("-!")):
            is_set = name[0] not in "-!" and value != "false"
            (added if is_set else removed).add(role)
    return _AttributeRule(pattern, folder, added, removed, chosen)

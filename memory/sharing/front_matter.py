"""A Markdown file with YAML front matter: reading it, and changing some of its fields without touching the rest."""

import re
from collections import Counter
from typing import Any, NamedTuple

import yaml

# It makes only strings, lists and dicts. So `no` and `0123` stay as they were typed, and a tag runs nothing.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_LONGEST_CHARS = 2**18
_DEEPEST = 6
_OPENING = re.compile(r"\s*+---[ \t]*+(?:\n|\Z)")
_CLOSING = re.compile(r"^---[ \t]*+(?:\n|\Z)", re.MULTILINE)
_NULLS = ("", "~", "null")


class Document(NamedTuple):
    """A file's text in its two parts."""

    # The YAML between the two `---` lines. None if the file has none.
    header: str | None
    body: str

    @classmethod
    def split(cls, text: str) -> "Document":
        """Raises ValueError if the front matter is never closed."""
        opening = _OPENING.match(text)
        if opening is None:
            return cls(None, text)
        closing = _CLOSING.search(text, opening.end())
        if closing is None:
            raise ValueError("its front matter has no closing `---` line")
        return cls(text[opening.end() : closing.start()], text[closing.end() :])

    @property
    def text(self) -> str:
        return self.body if self.header is None else f"---\n{self.header}---\n{self.body}"

    def fields(self) -> dict[str, Any]:
        """The fields that have a value, by their names in lower case. Raises ValueError, with words for the user."""
        names = [_name(key) for key, _ in self._entries()]
        if repeated := [name for name, times in Counter(names).items() if times > 1]:
            raise ValueError(f"it has the field {repeated[0][:40]!r} twice")
        try:
            values = yaml.load(self.header or "", _LOADER) or {}
        except yaml.YAMLError as error:
            raise _invalid(error) from None
        return {name: value for name, value in zip(names, values.values(), strict=True) if value not in _NULLS}

    def with_fields(self, changes: dict[str, Any]) -> "Document":
        """The document with these fields set, and without those that are None. Other lines stay, comments too."""
        header = self.header or ""
        entries = self._entries()
        if any(key.start_mark.column for key, _ in entries):  # It is indented or in braces, so no lines can be swapped.
            return self._replace(header=_dumped(self.fields() | changes))
        lines = header.splitlines(keepends=True)
        remaining = dict(changes)
        for key, value in reversed(entries):
            if (name := _name(key)) in remaining:
                lines[key.start_mark.line : _end_line(value)] = [_dumped({name: remaining.pop(name)})]
        return self._replace(header="".join(lines) + _dumped(remaining))

    def _entries(self) -> list[tuple[Any, Any]]:
        """The nodes of each field's name and value."""
        header = self.header or ""
        if len(header) > _LONGEST_CHARS:
            raise ValueError(f"its front matter is longer than {_LONGEST_CHARS:,} characters")
        try:
            _refuse_if_unbounded(header)
            root = yaml.compose(header, _LOADER)
        except yaml.YAMLError as error:
            raise _invalid(error) from None
        if root is None:
            return []
        if not isinstance(root, yaml.MappingNode) or not all(isinstance(key, yaml.ScalarNode) for key, _ in root.value):
            raise ValueError("its front matter is not made of `name: value` lines")
        return root.value


def _refuse_if_unbounded(header: str) -> None:
    """Aliases can make a small text endless, and deep nesting overflows the stack of YAML's C parser."""
    depth = 0
    for event in yaml.parse(header, _LOADER):
        if isinstance(event, yaml.AliasEvent):
            raise ValueError("its front matter has a YAML alias; put a value that starts with * in quotes")
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > _DEEPEST:
            raise ValueError("its front matter is nested too deeply")


def _invalid(error: yaml.YAMLError) -> ValueError:
    mark = getattr(error, "problem_mark", None)
    where = f" at line {mark.line + 2}" if mark else ""
    problem = getattr(error, "problem", None) or getattr(error, "reason", "")
    return ValueError(
        f"its front matter is not valid YAML{where} ({problem}); a value with `: ` or a leading * needs quotes"
    )


def _name(key: yaml.Node) -> str:
    return key.value.strip().lower().replace("-", "_")


def _end_line(node: Any) -> int:
    """The number of the first line after a value. A block's own end lies past the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style and node.value:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    end: Any = node.end_mark
    return end.line + 1 if end.column else end.line


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _dumped(fields: dict[str, Any]) -> str:
    """The fields as YAML, without those that are None. Each item of a list gets one line, which keeps diffs small."""
    lines = []
    for name, value in fields.items():
        if isinstance(value, list) and value:
            lines.append(f"{name}:\n")
            lines += [f"  - {_one_line(item)}\n" for item in value]
        elif value is not None:
            lines.append(f"{name}: {_one_line(value)}\n")
    return "".join(lines)


def _one_line(value: Any) -> str:
    text = yaml.dump(
        value, Dumper=_Dumper, default_flow_style=True, allow_unicode=True, sort_keys=False, width=_LONGEST_CHARS
    )
    return text.removesuffix("\n...\n").rstrip("\n")

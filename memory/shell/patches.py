"""The files that a patch in Codex's format names."""

import re

_HEADER = re.compile(r"^\*\*\* (?:(?:Update|Add|Delete) File|Move to): *(\S(?:.*\S)?)", re.MULTILINE)


def patched_paths(patch: str) -> list[str]:
    return list(dict.fromkeys(_HEADER.findall(patch)))

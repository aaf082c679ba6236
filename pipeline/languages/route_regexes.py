"""Turns a route that is written as a regular expression, or with optional parts, into plain paths."""

import re

from .routes import MAX_PATHS

_TOKEN = re.compile(
    r"\(\?P?<\w{1,80}>|\(\?<?[:=!]|\$\{[\w.:…]{1,200}\}|\[(?:\\.|[^][\\]){1,200}\]|\{[\d,]{1,20}\}\??|[*+?]\??|\\?.",
    re.DOTALL,
)
_ANCHORS = ("^", "$", r"\A", r"\Z", r"\z", r"\b")
_CLASSES = (".", r"\d", r"\w", r"\S", r"\D", r"\W", r"\s")
_NUMBER = re.compile(r"(?:<int:_>)+")
_ADJACENT = re.compile(r"(?:<(?:int:|path:)?_>){2,}")


class _Group:
    """A bracket that is being read."""

    def __init__(self, opening: str) -> None:
        self.opening = opening
        # For each alternative, its items in order; for each item, the texts that it may be.
        self.alternatives: list[list[list[str]]] = [[]]

    def texts(self) -> list[str]:
        found = []
        for items in self.alternatives:
            texts = [""]
            for item in items:
                texts = [text + each for text in texts for each in item][:MAX_PATHS]
            found += texts
        return list(dict.fromkeys(found))[:MAX_PATHS]

    def as_item(self) -> list[str]:
        texts = self.texts()
        if self.opening.endswith(("=", "!")):
            return [""]
        if self.opening == "(?:" or not any("<" in each for each in texts):
            return texts
        name = self.opening.partition("<")[2].removesuffix(">") or "_"
        if any("/" in each or "<path:" in each for each in texts):
            return [f"<path:{name}>"]
        return [f"<int:{name}>" if all(map(_NUMBER.fullmatch, texts)) else f"<{name}>"]


def paths_of_regex(regex: str) -> list[str]:
    r"""The paths that a pattern matches: `^posts/(?P<id>\d+)/$` gives `posts/<int:id>/`."""
    groups = [_Group("")]
    for token in _TOKEN.findall(regex.replace("\\\\", "\\")):
        items = groups[-1].alternatives[-1]
        if token.startswith("("):
            groups.append(_Group(token))
        elif token == ")" and len(groups) > 1:
            closed = groups.pop()
            groups[-1].alternatives[-1].append(closed.as_item())
        elif token == "|":
            groups[-1].alternatives.append([])
        elif token[0] in "*+?" or (token[0] == "{" and len(token) > 1):
            items[-1:] = [_repeated(item, token) for item in items[-1:]]
        elif token not in _ANCHORS:
            items.append([_single(token)])
    return [_ADJACENT.sub("<_>", each) for each in groups[0].texts()]


def _single(token: str) -> str:
    if token in (r"\d", "[0-9]"):
        return "<int:_>"
    # A dot that is not repeated is nearly always meant as a dot.
    if token != "." and (token in _CLASSES or (token.startswith("[") and len(token) > 1)):
        return "<path:_>" if "/" in token and not token.startswith("[^") else "<_>"
    return token.removeprefix("\\")


def _repeated(item: list[str], quantifier: str) -> list[str]:
    if quantifier.startswith("?"):
        return item if item == ["/"] else [*item, ""]
    if item == ["."] or any("/" in each for each in item):
        return ["<path:_>"]
    return item if all(each.startswith("<") for each in item) else ["<_>"]


def paths_with_optional_parts(path: str) -> list[str]:
    """The paths that `posts(/:year(/:month))` stands for, the longest first."""
    groups = [_Group("")]
    for token in re.findall(r"[()]|[^()]+", path):
        if token == "(":
            groups.append(_Group(token))
        elif token == ")" and len(groups) > 1:
            closed = groups.pop()
            groups[-1].alternatives[-1].append([*closed.texts(), ""])
        else:
            groups[-1].alternatives[-1].append([token])
    return groups[0].texts()

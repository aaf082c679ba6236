"""Programs that only run another one."""

import posixpath
import re
from typing import NamedTuple


class _Wrapper(NamedTuple):
    # Its own options that take a value, and how many plain arguments it has before the command.
    valued: str = ""
    arguments: int = 0


# These change how a command runs, and are never a part of its verb.
_PREFIXES = {
    **dict.fromkeys("nohup time command exec builtin if then else elif while until do ! {".split(), _Wrapper()),
    "timeout": _Wrapper("-s -k --signal --kill-after", 1),
    "env": _Wrapper("-u -C --unset --chdir"),
    "nice": _Wrapper("-n"),
    "stdbuf": _Wrapper("-i -o -e"),
}
_UV = _Wrapper("--with --python -p --extra --group --project --directory --package --env-file --from")
# With these, both the runner and what it runs are verbs.
_RUNNERS = {
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "pipx run"), _Wrapper()),
    **dict.fromkeys(("bundle exec", "pnpm exec", "pnpm dlx", "yarn dlx", "yarn exec", "npm exec"), _Wrapper()),
    **dict.fromkeys(("uv run", "uvx"), _UV),
    **dict.fromkeys(("npx", "bunx"), _Wrapper("-p --package")),
    **dict.fromkeys(("conda run", "micromamba run"), _Wrapper("-n -p --name --prefix")),
    "sudo": _Wrapper("-u -g"),
    "xargs": _Wrapper("-n -I -P -d -L"),
}
_PYTHON = re.compile(r"python[\d.]*|py|pypy3?|coverage")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


def program_of(words: list[str]) -> str:
    return posixpath.basename(words[0].replace("\\", "/")).removesuffix(".exe") if words else ""


def without_prefixes(words: list[str]) -> tuple[list[str], list[str]]:
    """The command itself, and the `NAME=value` settings before it."""
    settings = []
    while words:
        if _ASSIGNMENT.match(words[0]):
            settings, words = [*settings, words[0]], words[1:]
        elif wrapper := _PREFIXES.get(program_of(words)):
            words = _after_options(words[1:], wrapper)
        else:
            break
    return words, settings


def inner_command(words: list[str]) -> list[str]:
    """What a runner such as `uv run` or `python -m` runs. Empty for any other command."""
    program = program_of(words)
    if _PYTHON.fullmatch(program) and "-m" in words[:6]:
        return words[words.index("-m") + 1 :]
    for length in (2, 1):
        if wrapper := _RUNNERS.get(" ".join([program, *words[1:length]])):
            return without_prefixes(_after_options(words[length:], wrapper))[0]
    return []


def without_git_options(words: list[str]) -> list[str]:
    if program_of(words) != "git":
        return words
    return [words[0], *_after_options(words[1:], _Wrapper("-C -c --git-dir --work-tree"))]


def _after_options(words: list[str], wrapper: _Wrapper) -> list[str]:
    position = 0
    while position < len(words) and words[position].startswith("-"):
        position += 2 if words[position] in wrapper.valued.split() else 1
    return words[position + wrapper.arguments :]

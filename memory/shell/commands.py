"""What a command line runs, behind wrappers such as `sudo` or `uv run`, and which files it touches."""

import glob
import itertools
import os
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...pipeline.system import native_path
from .tokenizer import SimpleCommand, split_commands
from .windows import as_posix_command, script_of


class _Wrapper(NamedTuple):
    """A program that only runs another one."""

    # Its own options that take a value.
    valued_options: str = ""
    # How many plain arguments it has before the command.
    arguments: int = 0


# These change how a command runs, and are never a part of its verb.
_PREFIXES = {
    **dict.fromkeys("nohup time command exec builtin call if then else elif while until do ! {".split(), _Wrapper()),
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
    "wsl": _Wrapper("-d -u --distribution --user --cd"),
    "xargs": _Wrapper("-n -I -P -d -L"),
}
_PYTHON = re.compile(r"python[\d.]*|py|pypy3?|coverage")
_ASSIGNMENT = re.compile(r"(?:\$(?:env:)?)?[A-Za-z_]\w*=")
_WINDOWS_SUFFIX = re.compile(r"\.(?:exe|cmd|bat|ps1)\Z", re.IGNORECASE)
_GIT = _Wrapper("-C -c --git-dir --work-tree")
_SHELLS = ("sh", "bash", "zsh", "dash")
# In PowerShell, a variable is a statement that prints or tests it.
_ONLY_REPORTS = re.compile(r"echo|printf|true|exit|cd|\$\w+")

# Programs by what they do with the files that they are given.
_READERS = frozenset("cat head tail less more nl bat wc diff cut sort od xxd strings view".split())
# The first plain argument of these is a pattern or a script.
SEARCHERS = frozenset("grep egrep fgrep rg ag sed awk perl jq yq".split())
_EDITORS = frozenset("tee touch rm mv patch truncate vi vim nano ed".split())
_GIT_READS = ("diff", "show", "blame", "log")
_GIT_EDITS = ("mv", "rm", "restore", "checkout")
_PATCH_HEADER = re.compile(r"^\*\*\* (?:(?:Update|Add|Delete) File|Move to): *(\S(?:.*\S)?)", re.MULTILINE)

# A verb is the program and its subcommands, as in `npm run build`.
_VERB_WORDS = 3
_VERB_WORD = re.compile(r"[A-Za-z][\w:+-]{0,60}")
MAX_WORDS = 200
_MAX_NESTING = 4
_MAX_GLOB_MATCHES = 20
_MAX_NAME_CHARS = 255


class ShellCommand(NamedTuple):
    """A simple command, seen through its wrappers."""

    # Its words as they were typed, then as each runner in it hands them on, and then as a POSIX command.
    layers: list[list[str]]
    # The `NAME=value` words before it.
    assignments: list[str]
    simple: SimpleCommand

    @property
    def words(self) -> list[str]:
        """The words of the innermost command."""
        return self.layers[-1]

    @property
    def program(self) -> str:
        """The name of the innermost program. Empty if there is none."""
        return program_of(self.words)

    @property
    def verb(self) -> str:
        """The program with its subcommands."""
        return " ".join(_verb_words(self.words))

    @property
    def after_verb(self) -> list[str]:
        """The flags and arguments."""
        return self.words[len(_verb_words(self.words)) :]


class ShellLine(NamedTuple):
    """A command line with its commands, in order."""

    text: str
    commands: list[ShellCommand]

    @property
    def verbs(self) -> list[str]:
        """Every spelling that a command trigger may match.

        These are the first one, two and three words of each command, with and without its runners, its folder and a
        suffix such as `.cmd`.
        """
        verbs = []
        for command in self.commands:
            for words in command.layers:
                subcommands = _verb_words(words)[1:]
                for name in _program_names(words):
                    verbs += [" ".join([name, *subcommands[:count]]) for count in range(len(subcommands) + 1)]
                for typed in words[:1]:
                    verbs += [typed, _WINDOWS_SUFFIX.sub("", typed.replace("\\", "/"))]
        return list(dict.fromkeys(verbs))

    @property
    def is_commit(self) -> bool:
        return "git commit" in self.verbs

    @property
    def main(self) -> ShellCommand | None:
        """The command that the line is about: the first stage of the last pipeline that does more than report."""
        heads = [command for command in self.commands if command.words and not command.simple.is_piped]
        working = [command for command in heads if not _ONLY_REPORTS.fullmatch(command.program)]
        return next(reversed(working or heads), None)

    def touched_files(self, cwd: str) -> dict[str, bool]:
        """The absolute path of each file that it reads or edits, with whether it edits that one."""
        touched = {os.path.join(cwd, path): True for path in patched_paths(self.text)}
        for command, folder in self.with_folders(cwd):
            written = set(command.simple.written)
            for word, is_edited in itertools.islice(_named_files(command), MAX_WORDS):
                for path in expand_path(absolute_path(folder, word), may_be_new=word in written):
                    touched[path] = touched.get(path, False) or is_edited
        return touched

    def with_folders(self, cwd: str) -> Iterator[tuple[ShellCommand, str]]:
        """Each command, with the folder that it runs in."""
        for command in self.commands:
            if command.program in ("cd", "pushd") and len(command.words) > 1:
                cwd = absolute_path(cwd, command.words[-1])
            yield command, cwd


def read_command(line: str) -> ShellLine:
    """Parse a command line. Any text is accepted."""
    return ShellLine(line, list(_commands(line, _MAX_NESTING)))


def patched_paths(patch: str) -> list[str]:
    """The files that a patch in Codex's format names."""
    return list(dict.fromkeys(_PATCH_HEADER.findall(patch)))


def program_of(words: list[str]) -> str:
    """The name of the program that the words run, without its folder or a Windows suffix. Empty for no words."""
    if not words:
        return ""
    name, suffixes = _WINDOWS_SUFFIX.subn("", _file_name(words[0]))
    return name.lower() if suffixes else name


def absolute_path(cwd: str, word: str) -> str:
    """The path that a word names, for a command that runs in `cwd`."""
    return os.path.normpath(os.path.join(cwd, os.path.expanduser(native_path(word.replace("\0", "")))))


def expand_path(path: str, may_be_new: bool = False) -> list[str]:
    """The files that a path stands for. Its last part may have wildcards."""
    if may_be_new or os.path.isfile(path):
        return [] if "$" in path else [path]
    # A wildcard among the folders could walk a whole monorepo.
    folder, name = os.path.split(path)
    if not 0 < name.count("*") < 4 or len(name) > _MAX_NAME_CHARS:
        return []
    matches = glob.iglob(os.path.join(glob.escape(folder), name))
    return list(itertools.islice(filter(os.path.isfile, matches), _MAX_GLOB_MATCHES))


def _commands(line: str, nesting_left: int) -> Iterator[ShellCommand]:
    """The commands of a line. Those of a script that is passed to `sh -c` stand in that shell's place."""
    for simple in split_commands(line):
        words, assignments = _strip_prefixes(simple.words[:MAX_WORDS])
        layers = [_strip_git_options(words)]
        while len(layers) <= _MAX_NESTING and (inner := _inner_command(layers[-1])):
            layers.append(_strip_git_options(inner))
        if nesting_left and (script := _shell_script(layers[-1])):
            yield from _commands(script, nesting_left - 1)
            if simple.written:
                yield ShellCommand(layers=[[]], assignments=[], simple=SimpleCommand(written=simple.written))
        else:
            yield ShellCommand(layers, assignments, simple)


def _strip_prefixes(words: list[str]) -> tuple[list[str], list[str]]:
    """The command itself, and the `NAME=value` words before it."""
    assignments = []
    while words:
        if _ASSIGNMENT.match(words[0]):
            assignments.append(words[0])
            words = words[1:]
        elif words[0].startswith("$") and words[1:2] == ["="]:  # As in `$text = Get-Content a.py`.
            words = words[2:]
        elif wrapper := _PREFIXES.get(program_of(words)):
            words = _after_options(words[1:], wrapper)
        else:
            break
    return words, assignments


def _inner_command(words: list[str]) -> list[str]:
    """What a runner such as `uv run` or `python -m` runs, or what a cmdlet stands for. Otherwise empty."""
    program = program_of(words)
    if _PYTHON.fullmatch(program) and "-m" in words[:6]:
        return words[words.index("-m") + 1 :]
    for length in (2, 1):
        if runner := _RUNNERS.get(" ".join([program, *words[1:length]])):
            inner, _ = _strip_prefixes(_after_options(words[length:], runner))
            return inner
    return as_posix_command(words)


def _strip_git_options(words: list[str]) -> list[str]:
    """A git command without the options before its subcommand. Any other stays as it is."""
    if program_of(words) != "git":
        return words
    return [words[0], *_after_options(words[1:], _GIT)]


def _after_options(words: list[str], wrapper: _Wrapper) -> list[str]:
    """The words that follow a wrapper's own options and arguments."""
    position = 0
    while position < len(words) and words[position].startswith("-"):
        position += 2 if words[position] in wrapper.valued_options.split() else 1
    return words[position + wrapper.arguments :]


def _shell_script(words: list[str]) -> str:
    """The script in a command such as `bash -lc SCRIPT`. Empty for any other command."""
    if program_of(words) in _SHELLS:
        for option, script in itertools.pairwise(words[1:4]):
            if re.fullmatch(r"-[a-z]*c", option):
                return script
    return script_of(program_of(words), words[1:])


def _file_name(path: str) -> str:
    return posixpath.basename(path.replace("\\", "/"))


def _program_names(words: list[str]) -> list[str]:
    """The program's name, and its file's name, which may have a suffix. Windows takes either in any case."""
    return [program_of(words), _file_name(words[0]), program_of(words).lower()] if words else []


def _verb_words(words: list[str]) -> list[str]:
    """The program and its subcommands, which end at a flag, a path or a number."""
    if not words:
        return []
    return [program_of(words), *itertools.takewhile(_VERB_WORD.fullmatch, words[1:_VERB_WORDS])]


def _named_files(command: ShellCommand) -> Iterator[tuple[str, bool]]:
    """Each word that may name a file, with whether the command edits that file."""
    yield from ((word, False) for word in command.simple.read)
    yield from ((word, True) for word in command.simple.written if not word.startswith("/dev/"))
    program = command.program
    options = [word for word in command.words[1:] if word.startswith("-")]
    plain = [word for word in command.words[1:] if not word.startswith("-")]
    if program in SEARCHERS:
        in_place = program in ("sed", "perl") and any(re.match(r"-[a-zA-Z]*i|--in-place", each) for each in options)
        yield from ((word, in_place) for word in plain[1:])
    elif program == "cp":
        yield from ((source, False) for source in plain[:-1])
        yield from ((target, True) for target in plain[-1:])
    elif program == "git" and plain and plain[0] in _GIT_READS + _GIT_EDITS:
        yield from ((word, plain[0] in _GIT_EDITS) for word in plain[1:])
    elif program in _READERS or program in _EDITORS:
        yield from ((word, program in _EDITORS) for word in plain)

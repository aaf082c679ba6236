"""A command line's verbs, and the files that it touches."""

import glob
import itertools
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from .patches import patched_paths
from .splitting import SimpleCommand, split_commands
from .wrappers import inner_command, program_of, without_git_options, without_prefixes

_VERB_WORDS = 3
_VERB_WORD = re.compile(r"[A-Za-z][\w:+-]{0,60}")
_DEEPEST = 4
_MOST_WORDS = 200
_MOST_MATCHES = 20
_LONGEST_NAME = 255
_SHELLS = ("sh", "bash", "zsh", "dash")
_READERS = frozenset("cat head tail less more nl bat wc diff cut sort od xxd strings view".split())
# The first plain argument of these is a pattern or a script.
SEARCHERS = frozenset("grep egrep fgrep rg ag sed awk perl jq yq".split())
_EDITORS = frozenset("tee touch rm mv patch truncate vi vim nano ed".split())
_GIT_READS, _GIT_EDITS = ("diff", "show", "blame", "log"), ("mv", "rm", "restore", "checkout")


class Command(NamedTuple):
    # As it was typed, then as each runner in it hands it on.
    layers: list[list[str]]
    settings: list[str]
    simple: SimpleCommand

    @property
    def words(self) -> list[str]:
        return self.layers[-1]

    @property
    def verb(self) -> str:
        return " ".join(_verb_words(self.words))

    @property
    def after_verb(self) -> list[str]:
        return self.words[len(_verb_words(self.words)) :]


class ShellLine(NamedTuple):
    text: str
    commands: list[Command]

    @property
    def verbs(self) -> list[str]:
        """The first one, two and three words of each command, with and without its runners and its folder."""
        layers = [words for command in self.commands for words in command.layers]
        spellings = [spelling for words in layers for spelling in (_verb_words(words), words[:1])]
        return list(dict.fromkeys(" ".join(each[:count]) for each in spellings for count in range(1, len(each) + 1)))

    @property
    def is_commit(self) -> bool:
        return "git commit" in self.verbs

    @property
    def main(self) -> Command | None:
        """The first stage of the last pipeline that does more than report."""
        heads = [each for each in self.commands if each.words and not each.simple.is_piped]
        working = [each for each in heads if program_of(each.words) not in ("echo", "printf", "true", "exit", "cd")]
        return next(reversed(working or heads), None)

    def touched(self, cwd: str) -> list[tuple[str, bool]]:
        """Each file's absolute path, and whether it is edited."""
        found = {os.path.join(cwd, path): True for path in patched_paths(self.text)}
        for command, folder in self.in_folders(cwd):
            written = set(command.simple.written)
            for word, is_edited in itertools.islice(_named_files(command), _MOST_WORDS):
                for path in expanded(absolute(folder, word), may_be_new=word in written):
                    found[path] = found.get(path, False) or is_edited
        return list(found.items())

    def in_folders(self, cwd: str) -> Iterator[tuple[Command, str]]:
        """Each command, with the folder that it runs in."""
        for command in self.commands:
            if program_of(command.words) in ("cd", "pushd") and len(command.words) > 1:
                cwd = absolute(cwd, command.words[-1])
            yield command, cwd


def read_command(line: str) -> ShellLine:
    return ShellLine(line, list(_commands(line, _DEEPEST)))


def _commands(line: str, depth: int) -> Iterator[Command]:
    for simple in split_commands(line):
        words, settings = without_prefixes(simple.words[:_MOST_WORDS])
        layers = [without_git_options(words)]
        while len(layers) <= _DEEPEST and (inner := inner_command(layers[-1])):
            layers.append(without_git_options(inner))
        if depth and (script := _script_of(layers[-1])):
            yield from _commands(script, depth - 1)
            if simple.written:
                yield Command([[]], [], SimpleCommand(written=simple.written))
        else:
            yield Command(layers, settings, simple)


def _script_of(words: list[str]) -> str:
    options = itertools.pairwise(words[1:4] if program_of(words) in _SHELLS else [])
    return next((script for option, script in options if re.fullmatch(r"-[a-z]*c", option)), "")


def _verb_words(words: list[str]) -> list[str]:
    """Up to a flag, a path or a number."""
    return [program_of(words), *itertools.takewhile(_VERB_WORD.fullmatch, words[1:_VERB_WORDS])] if words else []


def _named_files(command: Command) -> Iterator[tuple[str, bool]]:
    yield from ((word, False) for word in command.simple.read)
    yield from ((word, True) for word in command.simple.written if not word.startswith("/dev/"))
    program, options = program_of(command.words), [word for word in command.words[1:] if word.startswith("-")]
    plain = [word for word in command.words[1:] if not word.startswith("-")]
    if program in SEARCHERS:
        in_place = program in ("sed", "perl") and any(re.match(r"-[a-zA-Z]*i|--in-place", each) for each in options)
        yield from ((word, in_place) for word in plain[1:])
    elif program == "cp":
        yield from ((word, word is plain[-1]) for word in plain)
    elif program == "git" and plain and plain[0] in _GIT_READS + _GIT_EDITS:
        yield from ((word, plain[0] in _GIT_EDITS) for word in plain[1:])
    elif program in _READERS or program in _EDITORS:
        yield from ((word, program in _EDITORS) for word in plain)


def absolute(cwd: str, word: str) -> str:
    return os.path.normpath(os.path.join(cwd, os.path.expanduser(word.replace("\0", ""))))


def expanded(path: str, may_be_new: bool = False) -> list[str]:
    """The files that a path stands for, which may have wildcards in its name."""
    if may_be_new or os.path.isfile(path):
        return [] if "$" in path else [path]
    # A wildcard among the folders could walk a whole monorepo.
    folder, name = os.path.split(path)
    is_pattern = 0 < name.count("*") < 4 and len(name) <= _LONGEST_NAME
    matches = glob.iglob(os.path.join(glob.escape(folder), name)) if is_pattern else []
    return list(itertools.islice(filter(os.path.isfile, matches), _MOST_MATCHES))

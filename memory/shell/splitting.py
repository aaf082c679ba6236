"""Cutting a command line into simple commands.

`shlex` cannot tell a quoted `|` from a pipe, and the API process must not run a native parser, which can crash.
"""

import re
from dataclasses import dataclass, field

_LONGEST_LINE = 100_000
MOST_COMMANDS = 50
_MOST_DOCUMENTS = 50
_WORD_PART = r"""'[^']*'|"(?:[^"\\]|\\.)*+"|\\.|\$\{[^}\n]{0,200}+\}|[^\s;&|()<>`\\]"""
_TOKEN = re.compile(
    rf"""(?:[^\S\n]|\\\n)+ | \#[^\n]*
    | (?P<redirect>\d?(?:<<<|<<-?|>>|>&|<&|>\||[<>])|&>>?)
    | (?P<joint>&&|\|\||\|&|\$\(|[;&|()`\n])
    | (?P<word>(?:(?!\$\()(?:{_WORD_PART}))++)
    | .""",
    re.VERBOSE | re.DOTALL,
)
_QUOTING = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*+)"|\\(.)""", re.DOTALL)


@dataclass
class SimpleCommand:
    words: list[str] = field(default_factory=list)
    read: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    # Its here-documents and here-strings.
    documents: list[str] = field(default_factory=list)
    # It takes the output of the one before it.
    is_piped: bool = False


def split_commands(line: str) -> list[SimpleCommand]:
    line, position = line[:_LONGEST_LINE], 0
    commands, redirect, awaited = [SimpleCommand()], "", list[tuple[str, SimpleCommand]]()
    while len(commands) <= MOST_COMMANDS and (token := _TOKEN.match(line, position)):
        position = token.end()
        if token["redirect"]:
            redirect = token["redirect"].lstrip("0123456789")
        elif token["word"]:
            _place(commands[-1], _unquoted(token["word"]), redirect, awaited)
            redirect = ""
        elif joint := token["joint"]:
            while joint == "\n" and awaited:
                delimiter, reader = awaited.pop(0)
                end = _end_of_document(line, position, delimiter)
                reader.documents.append(line[position:end])
                position = end
            if commands[-1].words or commands[-1].written:
                commands.append(SimpleCommand())
            commands[-1].is_piped, redirect = joint in ("|", "|&") or (joint == "\n" and commands[-1].is_piped), ""
    return [command for command in commands if command.words or command.written]


def _place(command: SimpleCommand, word: str, redirect: str, awaited: list[tuple[str, SimpleCommand]]) -> None:
    if redirect in ("<<", "<<-"):
        if len(awaited) + len(command.documents) < _MOST_DOCUMENTS:
            awaited.append((word, command))
    elif redirect == "<<<":
        command.documents.append(word)
    elif redirect not in (">&", "<&"):
        {"": command.words, "<": command.read}.get(redirect, command.written).append(word)


def _end_of_document(line: str, start: int, delimiter: str) -> int:
    closing = re.compile(rf"^\t*{re.escape(delimiter)}\r?$", re.MULTILINE).search(line, start)
    return closing.end() if closing else len(line)


def _unquoted(word: str) -> str:
    def inside(match: re.Match[str]) -> str:
        return re.sub(r'\\([\\"$`])', r"\1", match[2]) if match[2] else match[1] or (match[3] or "").strip("\n")

    return _QUOTING.sub(inside, word)

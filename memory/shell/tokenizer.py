"""Splitting a command line into simple commands, with their words and redirections.

`shlex` cannot tell a quoted `|` from a pipe, and the API process must not run a native parser, which can crash.
"""

import re
from dataclasses import dataclass, field

MAX_COMMANDS = 50
_MAX_LINE_CHARS = 100_000
_MAX_DOCUMENTS = 50
_WORD_PART = r"""'[^']*'|"(?:[^"\\]|\\.)*+"|\\.|\$\{[^}\n]{0,200}+\}|[^\s;&|()<>`\\]"""
# As in `src\x.py` or `C:\code\`. A POSIX shell would drop these backslashes, so nobody types them for one.
_WINDOWS_PATH = r"""[\w./~$:%=,+@{}-]++(?:\\[\w.*$%\[@][^\s;&|()<>`"'\\]*+)++(?:\\(?=[\s;]|\Z))?(?![\\"'])"""
# PowerShell continues a line with a backtick, and puts a here-string between `@'` and `'@`.
_TOKEN = re.compile(
    rf"""(?:[^\S\n]`\r?\n|[^\S\n]|\\\n)+ | \#[^\n]*
    | @(?P<quote>['"])\r?\n(?P<here_string>.*?)(?:\n(?P=quote)@|\Z)
    | (?P<windows_path>{_WINDOWS_PATH})
    | (?P<redirect>\d?(?:<<<|<<-?|>>|>&|<&|>\||[<>])|&>>?)
    | (?P<joint>&&|\|\||\|&|\$\(|[;&|()`\n])
    | (?P<word>(?:(?!\$\()(?:{_WORD_PART}))++)
    | .""",
    re.VERBOSE | re.DOTALL,
)
_QUOTING = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*+)"|\\(.)""", re.DOTALL)


@dataclass
class SimpleCommand:
    """One command of a list or a pipeline, with the quoting removed from its words."""

    words: list[str] = field(default_factory=list)
    # The files that its input and its output are redirected to.
    read: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    # Its here-documents and here-strings.
    documents: list[str] = field(default_factory=list)
    # It takes the output of the one before it.
    is_piped: bool = False


def split_commands(line: str) -> list[SimpleCommand]:
    """The simple commands of a line, up to MAX_COMMANDS. Any text is accepted."""
    line = line[:_MAX_LINE_CHARS]
    position = 0
    commands = [SimpleCommand()]
    # The operator that the next word belongs to, if any.
    redirect = ""
    # Here-documents that begin after the next line break: each one's delimiter, and the command that reads it.
    pending_documents: list[tuple[str, SimpleCommand]] = []
    while len(commands) <= MAX_COMMANDS and (token := _TOKEN.match(line, position)):
        position = token.end()
        if token["redirect"]:
            redirect = token["redirect"].lstrip("0123456789")
        elif word := token["word"] or token["windows_path"] or token["here_string"]:
            _add_word(commands[-1], _unquote(word) if token["word"] else word, redirect, pending_documents)
            redirect = ""
        elif joint := token["joint"]:
            while joint == "\n" and pending_documents:
                delimiter, reader = pending_documents.pop(0)
                end = _end_of_document(line, position, delimiter)
                reader.documents.append(line[position:end])
                position = end
            if commands[-1].words or commands[-1].written:
                commands.append(SimpleCommand())
            if joint != "\n":  # A pipeline may go on after a line break.
                commands[-1].is_piped = joint in ("|", "|&")
            redirect = ""
    return [command for command in commands if command.words or command.written]


def _add_word(
    command: SimpleCommand, word: str, redirect: str, pending_documents: list[tuple[str, SimpleCommand]]
) -> None:
    """Put a word where the redirection before it, or the lack of one, says that it belongs."""
    match redirect:
        case "":
            command.words.append(word)
        case "<":
            command.read.append(word)
        case "<<" | "<<-":
            if len(pending_documents) + len(command.documents) < _MAX_DOCUMENTS:
                pending_documents.append((word, command))
        case "<<<":
            command.documents.append(word)
        case ">&" | "<&":
            pass  # The word is a file descriptor.
        case _ if word.lower() in ("nul", "$null"):
            pass  # Windows's null device.
        case _:
            command.written.append(word)


def _end_of_document(line: str, start: int, delimiter: str) -> int:
    closing = re.compile(rf"^\t*{re.escape(delimiter)}\r?$", re.MULTILINE).search(line, start)
    return closing.end() if closing else len(line)


def _unquote(word: str) -> str:
    def content(match: re.Match[str]) -> str:
        single_quoted, double_quoted, escaped = match.groups()
        if double_quoted:
            return re.sub(r'\\([\\"$`])', r"\1", double_quoted)
        if escaped:
            return escaped.strip("\n")  # An escaped line break only continues the line.
        return single_quoted or ""

    return _QUOTING.sub(content, word)

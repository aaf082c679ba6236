"""Finding and hiding the secrets that a command line handles, where no rule for text could recognize them.

Any word may be a secret when it is written to `.env`, or printed by `gh auth token`.
"""

import os
import re
import shlex
from enum import IntEnum
from itertools import pairwise

from ...pipeline.workspace import Skip, skip_by_name
from ..secrets import HIDDEN, names_a_secret
from .commands import (
    MAX_WORDS,
    SEARCHERS,
    ShellCommand,
    ShellLine,
    absolute_path,
    expand_path,
    patched_paths,
    program_of,
    read_command,
)
from .tokenizer import MAX_COMMANDS


class Exposure(IntEnum):
    """How far a command line may give secrets away. The higher includes the lower."""

    NONE = 0
    # It prints credentials or the environment, or loads a secret file: secrets may be among what it prints.
    OUTPUT = 1
    # It reads or writes a secret file: its own words may be that file's content too.
    CONTENT = 2


_PRINTERS = ("echo", "printf", "print")
# These handle a file without showing or being given its content.
_BY_NAME_ONLY = re.compile(
    r"(?:ls|rm|mv|ln|cd|chmod|chown|touch|test|\[\[?|stat|mkdir|wc|du|git (?:add|rm|mv|status|commit|check-ignore"
    r"|ls-files|checkout|switch|restore|branch|push|pull)|gh (?:pr|issue))(?: |$)"
)
# These lie in no workspace, so the index has no rule for them.
_SYSTEM_SECRETS = re.compile(r"(?:^|/)(?:run/secrets/|etc/g?shadow$|proc/[^/]{1,20}/environ$)")
_LOADERS = ("source", ".")
_LOADING_OPTION = re.compile(r"--?(?:env[-_]?file|var-file|kubeconfig|defaults(?:-extra)?-file|netrc-file|key|cert)")
_REMOTE_SHELLS = frozenset("ssh docker docker-compose podman kubectl oc heroku fly vagrant su sudo eval pwsh".split())
_SCRIPT_PIECE = re.compile(r"[\w.~/*#-]++")
_VARIABLE = re.compile(r"[$%]\{?(?:env:)?(\w++)")
_ENVIRONMENT_IN_CODE = re.compile(r"os\.environ|os\.getenv|process\.env|\bENV\b|\$_ENV|load_dotenv|\bsecrets\.token_")
_INTERPRETER = re.compile(r"python[\d.]{0,9}|py|node|bun|deno|ruby|rails|perl|php")
# Matched at the start of a command's words.
_PRINTS_SECRETS = re.compile(
    r"""(?:export|declare|typeset|set)(?:\ -[pxg]{1,3})?$ | declare\ -p | (?:dir|ls|cat)\ (?i:env):\S{0,200}
    | (?:printenv|pass|gopass|op|bw|lpass|sops|pwgen|secret-tool|keyring|doppler|infisical|dotenvx?\ (?:get|list)
        | vault\ (?:read|kv|write|login|operator|print) | ansible-vault | security\ (?:find|dump)-[\w-]{1,30}
        | (?:gpg2?|age)\ .{0,200}(?:-d|--decrypt|--export-secret-keys)
        | openssl\ (?:rand|passwd|gen\w{1,9}|rsa|pkey|pkcs12)
        | wg\ (?:gen\w{1,9}|showconf) | direnv\ (?:export|dump) | launchctl\ getenv | systemctl\ show-environment
        | (?:docker|podman)(?:[ -]compose\ .{0,200}config|\ compose\ config|(?:\ container)?\ inspect)
        | kubectl\ config\ view | helm\ get\ (?:values|all|manifest) | oc\ whoami
        | (?:terraform|tofu|pulumi\ stack)\ (?:output|show|state\ (?:show|pull)) | pulumi\ config
        | heroku\ config(?::get)? | railway\ variables | vercel\ env | netlify\ env:\w{1,9}
        | (?:npm|yarn|pnpm|pip3?)\ config\ (?:get|list|ls)
        | aws\ .{0,200}(?:get-parameters?(?:-by-path)?|assume-role[\w-]{0,30}|configure\ get|decrypt)
        | [\w-]{1,30}\ .{0,200}(?:--show-(?:token|secrets|password)|show-connection-string)
        | (?:gh|glab)\ auth\ status\ .{0,200}-t | git\ config\ (?:--\w{1,9}\ )?(?:--list|-l)
      )(?:\ |$)""",
    re.VERBOSE,
)
# Their arguments are the user's own words, and no subcommands.
_TAKES_ANY_WORDS = re.compile(
    r"(?:pytest|jest|vitest|mypy|ruff|make|cat|head|tail|find|cp|go|cargo|python[\d.]{0,9}|node"
    r"|git(?! credential| config)"
    r"|(?:npm|pnpm|yarn|pip3?|uv|apt|apt-get|brew) (?:install|add|i|test|run)|docker (?:build|run|logs|compose))(?: |$)"
)
_SUBCOMMAND = re.compile(r"[A-Za-z][\w:-]{0,60}(?=/|$)")
_SECRET_NOUN = re.compile(r"(?i:secret|token|password|credential|(?:^|[_:-])(?:api)?keys?(?:$|[_:-]))")
_SUBCOMMAND_WORDS = 7
# How deep to follow scripts within a command, as in `ssh host SCRIPT`.
_MAX_NESTING = 2
# How grep, git, diff and head say which file the text comes from.
_LINE_OF_FILE = re.compile(r"^(?:\w{1,40}+:(?=[./]))?([^\s:]{1,300}?)(?::|-\d{1,9}-)(.++)", re.MULTILINE)
_FILE_HEADING = re.compile(r"^(?:\+\+\+|---|==>) (\S{1,300}+)", re.MULTILINE)


def is_secret_file(path: str) -> bool:
    """Whether a file holds secrets, by its name or by that of the file which it links to. It need not exist."""
    spellings = {path, os.path.realpath(path)} if os.path.isabs(path) and "\0" not in path else {path}
    names = [each.replace("\\", "/") for each in spellings]
    return any(
        skip_by_name(name) in (Skip.SECRET, Skip.EDITOR_CONFIG) or _SYSTEM_SECRETS.search(name) for name in names
    )


def exposure_of(line: ShellLine, cwd: str, nesting_left: int = _MAX_NESTING) -> Exposure:
    """The highest exposure of any command in the line."""
    if any(map(is_secret_file, patched_paths(line.text))):
        return Exposure.CONTENT
    if _copies_a_draft(line, cwd) or (_is_partly_read(line) and _script_names_secret_file(line.text)):
        return Exposure.CONTENT
    exposures = (_exposure_of_command(command, folder, nesting_left) for command, folder in line.with_folders(cwd))
    return max(exposures, default=Exposure.NONE)


def without_file_content(line: ShellLine, cwd: str) -> str:
    """The line's text, in which any command that may hold a secret file's content keeps only its program and files."""
    commands = list(line.with_folders(cwd))
    exposing = [
        position
        for position, (command, folder) in enumerate(commands)
        if _exposure_of_command(command, folder, _MAX_NESTING) is Exposure.CONTENT
    ]
    # Content may come from any earlier command, through a pipe, a variable or a file.
    hides_all = not exposing or _is_partly_read(line)
    last_hidden = len(commands) if hides_all else exposing[-1]
    # Someone may copy the command, so one that appended must not seem to overwrite.
    redirect = ">>" if ">>" in line.text else ">"

    text = ""
    is_changed = hides_all
    for position, (command, folder) in enumerate(commands):
        simple = command.simple
        words = simple.words
        if (position <= last_hidden or simple.is_piped) and command.program != "cd":
            words = _program_and_files(command, folder)
        if words != simple.words or simple.documents:
            is_changed = True
        shown = [word if word == HIDDEN else shlex.quote(word) for word in words]
        shown += [f"< {shlex.quote(file)}" for file in simple.read]
        shown += [f"{redirect} {shlex.quote(file)}" for file in simple.written]
        if simple.is_piped:
            text += " | "
        elif text:
            text += "; "
        text += " ".join(shown)
    return text if is_changed else line.text


def without_secret_files(output: str) -> str:
    """Output without the lines that a search found in secret files. Empty if it shows a part of one, as a diff does."""
    if any(map(is_secret_file, _FILE_HEADING.findall(output))):
        return ""

    def hide(line: re.Match[str]) -> str:
        return output[line.start() : line.start(2)] + HIDDEN if _is_secret_name(line[1]) else line[0]

    return _LINE_OF_FILE.sub(hide, output)


def _copies_a_draft(line: ShellLine, cwd: str) -> bool:
    """Whether it writes a file, and then copies or moves that to a secret file."""
    written = {file for command in line.commands for file in command.simple.written}
    return any(
        command.program in ("cp", "mv")
        and not written.isdisjoint(command.words)
        and is_secret_file(absolute_path(folder, command.words[-1]))
        for command, folder in line.with_folders(cwd)
    )


def _is_partly_read(line: ShellLine) -> bool:
    """Whether the line may have more commands than were parsed."""
    return len(line.commands) >= MAX_COMMANDS


def _exposure_of_command(command: ShellCommand, folder: str, nesting_left: int) -> Exposure:
    simple = command.simple
    if any(is_secret_file(absolute_path(folder, file)) for file in {*simple.read, *simple.written}):
        return Exposure.CONTENT
    exposure = _exposure_of_arguments(command, folder)
    if _prints_secrets(command):
        exposure = max(exposure, Exposure.OUTPUT)
    if nesting_left:
        is_remote_shell = command.program in _REMOTE_SHELLS
        scripts = [word for word in simple.words if "$(" in word or (is_remote_shell and " " in word)]
        for script in scripts[:5]:
            exposure = max(exposure, exposure_of(read_command(script), folder, nesting_left - 1))
    return exposure


def _exposure_of_arguments(command: ShellCommand, folder: str) -> Exposure:
    """The exposure that comes from naming a secret file in an argument or a here-document."""
    program = command.program
    words = command.layers[0]
    if program in _PRINTERS or _BY_NAME_ONLY.match(" ".join([program, *command.words[1:2]])):
        return Exposure.NONE
    if program == "cp" and not any(word.startswith("/dev/") for word in words):
        return Exposure.NONE
    if program != "cat" and any(map(_script_names_secret_file, command.simple.documents)):
        return Exposure.CONTENT

    search_pattern = None
    if program in SEARCHERS:
        search_pattern = next((word for word in command.words[1:] if not word.startswith("-")), None)
    exposure = Exposure.NONE
    for before, word in pairwise(words):
        # Compared by identity, since `grep .env .env` has the same text as its pattern and as its file.
        is_pattern = word is search_pattern
        is_ssh_identity = before == "-i" and program in ("ssh", "scp", "sftp")
        if is_pattern or is_ssh_identity or not _argument_names_secret_file(word, folder):
            continue
        option = word.partition("=")[0] if word.startswith("-") else before
        is_only_loaded = program in _LOADERS or _LOADING_OPTION.fullmatch(option)
        exposure = max(exposure, Exposure.OUTPUT if is_only_loaded else Exposure.CONTENT)
    return exposure


def _argument_names_secret_file(word: str, folder: str) -> bool:
    """Whether an argument names a secret file: whole, by a wildcard, or inside, as in `HEAD:.env`."""
    if _script_names_secret_file(word):
        return True
    if len(word) > 300 or word.startswith("-") or any(map(str.isspace, word)):
        return False
    path = absolute_path(folder, word.rpartition(":")[2].removeprefix("@") or word)
    return is_secret_file(path.replace("*", "")) or ("*" in word and any(map(is_secret_file, expand_path(path))))


def _script_names_secret_file(script: str) -> bool:
    """Whether a piece of code names a secret file.

    `row.key` and `process.env` are no files, so a name counts only in quotes or as a path.
    """
    for piece in _SCRIPT_PIECE.finditer(script):
        before = script[piece.start() - 1 : piece.start()]
        is_path = "/" in piece[0] or (piece[0][0] == "." and before not in (")", "]"))
        is_quoted = before in ("'", '"') and "." in piece[0]
        if (is_path or is_quoted) and _is_secret_name(piece[0]):
            return True
    return False


def _is_secret_name(text: str) -> bool:
    """Whether the text is a secret file's name. This does not look at the disk."""
    return len(text) <= 300 and is_secret_file(text.replace("*", "").lstrip("/"))


def _prints_secrets(command: ShellCommand) -> bool:
    """Whether the command prints credentials or the environment."""
    program = command.program
    arguments = command.words[1:]
    if not program:  # `env` is a prefix, and with no command after it prints the environment.
        return any(program_of([word]) == "env" for word in [*command.simple.words[:5], *command.layers[0][:5]])
    if program in _PRINTERS or program.startswith("$"):  # PowerShell prints a variable that stands alone.
        return any(names_a_secret(name) for word in command.words for name in _VARIABLE.findall(word))
    if program in _REMOTE_SHELLS and any(program_of([word]) in ("env", "printenv") for word in arguments):
        return True
    if _INTERPRETER.fullmatch(program) and any(map(_ENVIRONMENT_IN_CODE.search, arguments + command.simple.documents)):
        return True
    text = " ".join([program, *arguments])[:1_000]
    if _PRINTS_SECRETS.match(text):
        return True
    if program in SEARCHERS or _BY_NAME_ONLY.match(text) or _TAKES_ANY_WORDS.match(text):
        return False
    # An unknown program counts if its name or a subcommand speaks of secrets, as in `gh auth token`.
    for word in [program.partition(".")[0], *arguments[:_SUBCOMMAND_WORDS]]:
        subcommand = _SUBCOMMAND.match(word)
        if subcommand and _SECRET_NOUN.search(subcommand[0]):
            return True
    return False


def _program_and_files(command: ShellCommand, folder: str) -> list[str]:
    """The command's words, with all hidden but its program, its one-letter options and its secret files' names."""
    kept = []
    for word in command.simple.words[:MAX_WORDS]:
        is_program = any(word is layer[0] for layer in command.layers if layer)
        is_file = bool(_SCRIPT_PIECE.fullmatch(word.replace("\\", "/"))) and command.program not in _PRINTERS
        is_plain_option = len(word) == 2 and word[0] == "-"
        if is_program or is_plain_option or (is_file and _argument_names_secret_file(word, folder)):
            kept.append(word)
        elif kept[-1:] != [HIDDEN]:
            kept.append(HIDDEN)
    return kept

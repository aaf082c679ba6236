"""Command lines that handle secrets which no rule for text could recognize.

Any word may be a secret when it is written to `.env`, or printed by `gh auth token`.
"""

import os
import re
import shlex
from enum import IntEnum
from itertools import pairwise

from ...pipeline.workspace import Skip, skip_by_name
from ..secrets import HIDDEN, names_a_secret
from .commands import SEARCHERS, Command, ShellLine, absolute, expanded, read_command
from .patches import patched_paths
from .splitting import MOST_COMMANDS
from .wrappers import program_of


class Exposure(IntEnum):
    NONE = 0
    # It prints credentials or the environment, or loads a secret file: secrets may be among what it prints.
    OUTPUT = 1
    # It reads or writes a secret file: its own words may be that file's content too.
    CONTENT = 2


_PRINTERS = ("echo", "printf", "print", "Write-Host", "Write-Output")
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
    r"""(?:export|declare|typeset|set)(?:\ -[pxg]{1,3})?$ | declare\ -p | (?:Get-ChildItem|gci|dir|ls)\ [Ee]nv:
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
_MOST_WORDS = 200
# How grep, git, diff and head say which file the text comes from.
_LINE_OF_FILE = re.compile(r"^(?:\w{1,40}+:(?=[./]))?([^\s:]{1,300}?)(?::|-\d{1,9}-)(.++)", re.MULTILINE)
_FILE_HEADING = re.compile(r"^(?:\+\+\+|---|==>) (\S{1,300}+)", re.MULTILINE)


def is_secret_file(path: str) -> bool:
    """By its name, or by that of the file which it links to. It need not exist."""
    spellings = {path, os.path.realpath(path)} if os.path.isabs(path) and "\0" not in path else {path}
    names = [each.replace("\\", "/") for each in spellings]
    return any(
        skip_by_name(name) in (Skip.SECRET, Skip.EDITOR_CONFIG) or _SYSTEM_SECRETS.search(name) for name in names
    )


def exposure_of(line: ShellLine, cwd: str, depth: int = 2) -> Exposure:
    if any(map(is_secret_file, patched_paths(line.text))):
        return Exposure.CONTENT
    if _copies_a_draft(line, cwd) or (_is_partly_read(line) and _secret_files_in_script(line.text)):
        return Exposure.CONTENT
    return max((_exposure(command, folder, depth) for command, folder in line.in_folders(cwd)), default=Exposure.NONE)


def without_file_content(line: ShellLine, cwd: str) -> str:
    """The line with only the programs and the files of whichever commands may hold a secret file's content."""
    commands = list(line.in_folders(cwd))
    exposing = [
        at for at, (command, folder) in enumerate(commands) if _exposure(command, folder, 2) is Exposure.CONTENT
    ]
    # Content may come from any earlier command, through a pipe, a variable or a file.
    last = exposing[-1] if exposing and not _is_partly_read(line) else len(commands)
    text, is_changed = "", _is_partly_read(line) or not exposing
    # Someone may copy the command, so one that appended must not seem to overwrite.
    redirect = ">>" if ">>" in line.text else ">"
    for at, (command, folder) in enumerate(commands):
        words, is_filter = command.simple.words, command.simple.is_piped
        if (at <= last or is_filter) and program_of(command.words) != "cd":
            words = _program_and_files(command, folder)
        is_changed |= words != command.simple.words or bool(command.simple.documents)
        shown = [word if word == HIDDEN else shlex.quote(word) for word in words]
        shown += [f"< {shlex.quote(file)}" for file in command.simple.read]
        shown += [f"{redirect} {shlex.quote(file)}" for file in command.simple.written]
        text += (" | " if is_filter else "; " if text else "") + " ".join(shown)
    return text if is_changed else line.text


def without_secret_files(output: str) -> str:
    """Output without the lines that a search found in secret files. Empty if it shows a part of one, as a diff does."""
    if any(map(is_secret_file, _FILE_HEADING.findall(output))):
        return ""

    def hide(line: re.Match[str]) -> str:
        return output[line.start() : line.start(2)] + HIDDEN if _names_a_secret_file(line[1]) else line[0]

    return _LINE_OF_FILE.sub(hide, output)


def _copies_a_draft(line: ShellLine, cwd: str) -> bool:
    """Whether it writes a file, and then copies or moves that to a secret file."""
    written = {file for command in line.commands for file in command.simple.written}
    return any(
        program_of(command.words) in ("cp", "mv")
        and not written.isdisjoint(command.words)
        and is_secret_file(absolute(folder, command.words[-1]))
        for command, folder in line.in_folders(cwd)
    )


def _is_partly_read(line: ShellLine) -> bool:
    return len(line.commands) >= MOST_COMMANDS


def _exposure(command: Command, folder: str, depth: int) -> Exposure:
    simple, program = command.simple, program_of(command.words)
    if any(is_secret_file(absolute(folder, file)) for file in {*simple.read, *simple.written}):
        return Exposure.CONTENT
    exposures = [
        _exposure_of_arguments(command, folder),
        Exposure.OUTPUT if _prints_secrets(command) else Exposure.NONE,
    ]
    scripts = [word for word in simple.words if "$(" in word or (program in _REMOTE_SHELLS and " " in word)]
    for script in scripts[:5] if depth else []:
        exposures.append(exposure_of(read_command(script), folder, depth - 1))
    return max(exposures)


def _exposure_of_arguments(command: Command, folder: str) -> Exposure:
    program, words = program_of(command.words), command.layers[0]
    if program in _PRINTERS or _BY_NAME_ONLY.match(" ".join([program, *command.words[1:2]])):
        return Exposure.NONE
    if program == "cp" and not any(word.startswith("/dev/") for word in words):
        return Exposure.NONE
    if program != "cat" and any(map(_secret_files_in_script, command.simple.documents)):
        return Exposure.CONTENT
    pattern = next((word for word in command.words[1:] if word[:1] != "-"), None) if program in SEARCHERS else None
    exposure = Exposure.NONE
    for before, word in pairwise(words):
        is_identity = before == "-i" and program in ("ssh", "scp", "sftp")
        if word is not pattern and not is_identity and _secret_files_in(word, folder):
            option = word.partition("=")[0] if word.startswith("-") else before
            is_loaded = program in _LOADERS or _LOADING_OPTION.fullmatch(option)
            exposure = max(exposure, Exposure.OUTPUT if is_loaded else Exposure.CONTENT)
    return exposure


def _secret_files_in(word: str, folder: str) -> bool:
    """Whether an argument names one: whole, by a wildcard, or inside it as in `HEAD:.env` and `open('.env')`."""
    if _secret_files_in_script(word):
        return True
    if len(word) > 300 or word.startswith("-") or any(map(str.isspace, word)):
        return False
    path = absolute(folder, word.rpartition(":")[2].removeprefix("@") or word)
    return is_secret_file(path.replace("*", "")) or ("*" in word and any(map(is_secret_file, expanded(path))))


def _secret_files_in_script(script: str) -> bool:
    """In code, `row.key` and `process.env` are no files, so a name counts only in quotes or as a path."""
    for piece in _SCRIPT_PIECE.finditer(script):
        before = script[piece.start() - 1 : piece.start()]
        is_path = "/" in piece[0] or (piece[0][0] == "." and before not in (")", "]"))
        is_quoted = before in ("'", '"') and "." in piece[0]
        if (is_path or is_quoted) and _names_a_secret_file(piece[0]):
            return True
    return False


def _names_a_secret_file(text: str) -> bool:
    """It does not look at the disk."""
    return len(text) <= 300 and is_secret_file(text.replace("*", "").lstrip("/"))


def _prints_secrets(command: Command) -> bool:
    program, arguments = program_of(command.words), command.words[1:]
    if not program:  # `env` is a prefix, and with no command after it prints the environment.
        return any(program_of([word]) == "env" for word in [*command.simple.words[:5], *command.layers[0][:5]])
    if program in _PRINTERS:
        return any(names_a_secret(name) for word in arguments for name in _VARIABLE.findall(word))
    if program in _REMOTE_SHELLS and any(program_of([word]) in ("env", "printenv") for word in arguments):
        return True
    if _INTERPRETER.fullmatch(program) and any(map(_ENVIRONMENT_IN_CODE.search, arguments + command.simple.documents)):
        return True
    text = " ".join([program, *arguments])[:1_000]
    if _PRINTS_SECRETS.match(text):
        return True
    if program in SEARCHERS or _BY_NAME_ONLY.match(text) or _TAKES_ANY_WORDS.match(text):
        return False
    subcommands = filter(None, map(_SUBCOMMAND.match, [program.partition(".")[0], *arguments[:_SUBCOMMAND_WORDS]]))
    return any(_SECRET_NOUN.search(each[0]) for each in subcommands)


def _program_and_files(command: Command, folder: str) -> list[str]:
    kept = []
    for word in command.simple.words[:_MOST_WORDS]:
        is_program = bool(command.words) and word is command.words[0]
        is_file = bool(_SCRIPT_PIECE.fullmatch(word)) and program_of(command.words) not in _PRINTERS
        is_plain_option = len(word) == 2 and word[0] == "-"
        if is_program or is_plain_option or (is_file and _secret_files_in(word, folder)):
            kept.append(word)
        elif kept[-1:] != [HIDDEN]:
            kept.append(HIDDEN)
    return kept

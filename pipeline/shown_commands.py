"""Commands that are shown for the user to run: for PowerShell on Windows, and elsewhere for a POSIX shell."""

import os
import shlex

from . import system

# PowerShell takes each of these for an apostrophe.
_POWERSHELL_QUOTES = "'\u2018\u2019\u201a\u201b"

Word = str | os.PathLike[str]


def quoted(word: Word) -> str:
    """A word that the shell takes as it is."""
    text = os.fspath(word)
    if not system.USES_POWERSHELL:
        return shlex.quote(text)
    is_plain = text and all(character.isalnum() or character in "_-./:\\" for character in text)
    return text if is_plain else _powershell_string(text)


def _powershell_string(word: Word) -> str:
    return "'" + "".join(each * 2 if each in _POWERSHELL_QUOTES else each for each in os.fspath(word)) + "'"


def command_line(*words: Word) -> str:
    """A program and its arguments."""
    line = " ".join(map(quoted, words))
    return f"& {line}" if system.USES_POWERSHELL and line.startswith("'") else line


def in_turn(*commands: str) -> str:
    """Commands on one line, each of which runs only if the one before has worked."""
    if not system.USES_POWERSHELL:
        return " && ".join(commands)
    first, *rest = commands
    return f"{first}; if ($?) {{ {in_turn(*rest)} }}" if rest else first  # Windows's own PowerShell has no `&&`.


def command_to_set(variable: str, value: str) -> str:
    return (
        f"$env:{variable} = {_powershell_string(value)}"
        if system.USES_POWERSHELL
        else f"export {variable}={quoted(value)}"
    )


def command_to_unset(variable: str) -> str:
    return f"Remove-Item Env:{variable}" if system.USES_POWERSHELL else f"unset {variable}"


def command_to_remove(path: Word) -> str:
    if system.USES_POWERSHELL:
        return command_line("Remove-Item", "-Recurse", "-Force", "-LiteralPath", path)
    return command_line("rm", "-r", path) if os.path.isdir(path) else command_line("rm", path)


def command_to_make_folder(path: Word) -> str:
    return command_line("mkdir", "-Force" if system.USES_POWERSHELL else "-p", path)


def command_to_make_writable(folder: Word) -> str:
    if system.USES_POWERSHELL:
        return f'icacls {quoted(folder)} /grant "${{env:USERNAME}}:(OI)(CI)M"'
    return command_line("chmod", "u+rwx", folder)


def command_to_edit(file: Word) -> str:
    return f"notepad {quoted(file)}" if system.USES_POWERSHELL else f"${{EDITOR:-vi}} {quoted(file)}"


def command_to_append(line: str, file: Word) -> str:
    if system.USES_POWERSHELL:
        return f"Add-Content -Encoding UTF8 -LiteralPath {quoted(file)} -Value '', {_powershell_string(line)}"
    return f"printf '\\n%s\\n' {quoted(line)} >> {quoted(file)}"


def command_to_move_aside(path: Word) -> str:
    # To a name that is made up only then, since a repository could have a link waiting under any that we chose.
    if system.USES_POWERSHELL:
        return f"Move-Item -LiteralPath {quoted(path)} ({_powershell_string(f'{path}.unused-')} + (New-Guid))"
    return f'mv {quoted(path)} "$(mktemp -d {quoted(f"{path}.unused-XXXXXX")})"'

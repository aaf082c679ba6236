"""The commands of PowerShell and cmd, read as the POSIX programs that do the same.

Hooks seldom say which shell runs a line, so each command is known by its own words.
"""

import re

# Each POSIX program, with the cmdlets, aliases and cmd's commands that stand for it.
_NAMES = {
    "cat": "get-content gc type import-csv format-hex",
    "grep": "select-string sls findstr",
    "tee": "set-content add-content ac clear-content clc out-file tee-object new-item ni export-csv",
    "rm": "remove-item ri del erase",
    "mv": "move-item mi move rename-item rni ren",
    "cp": "copy-item cpi copy xcopy",
    "cd": "set-location sl chdir push-location",
    "ls": "get-childitem gci get-item gi",
    "echo": "write-output write-host",
    "test": "test-path",
    "which": "get-command gcm",
    "pwd": "get-location",
    "sleep": "start-sleep",
}
_POSIX_PROGRAMS = {name: program for program, names in _NAMES.items() for name in names.split()}
# The parameters that take a value, with what that is. Any other is a switch.
_PARAMETERS = {
    **dict.fromkeys("path literalpath filepath pspath lp".split(), "path"),
    **dict.fromkeys("destination newname".split(), "destination"),
    "pattern": "pattern",
    **dict.fromkeys("value inputobject encoding itemtype type delimiter include exclude filter".split(), "other"),
    **dict.fromkeys("totalcount head first tail last readcount context width erroraction ea".split(), "other"),
}
_CMD_SWITCH = re.compile(r"/[A-Za-z](?::.*)?", re.DOTALL)


def as_posix_command(words: list[str]) -> list[str]:
    """The command's POSIX program with its plain arguments, in that program's order. Empty for any other command."""
    program = _POSIX_PROGRAMS.get(words[0].lower().removesuffix(".exe")) if words else None
    if program is None:
        return []
    values: dict[str, list[str]] = {"pattern": [], "path": [], "positional": [], "destination": [], "other": []}
    role = "positional"
    for word in words[1:]:
        if word.startswith("-") and role == "positional":
            name, _, word = word[1:].partition(":")
            role = _role_of(name.lower())
            if not word:
                continue
        elif _CMD_SWITCH.fullmatch(word):
            if word.lower().startswith("/c:"):  # findstr's pattern.
                values["pattern"].append(word[3:])
            continue
        values[role] += [word] if program == "echo" else [item for item in word.split(",") if item]
        if not word.endswith(","):  # A list goes on in the next word.
            role = "positional"

    if program == "grep":
        return [program, *values["pattern"][:1], *values["positional"], *values["path"]]
    return [program, *values["path"], *values["positional"], *values["destination"]]


def script_of(program: str, arguments: list[str]) -> str:
    """The script in a command such as `pwsh -Command SCRIPT` or `cmd /c SCRIPT`. Empty for any other command."""
    for position, argument in enumerate(arguments):
        option = argument.lower()
        is_cmds = program == "cmd" and option in ("/c", "//c", "/k")  # Git Bash needs the second slash.
        is_powershells = program in ("pwsh", "powershell") and len(option) > 1 and "-command".startswith(option)
        if is_cmds or is_powershells:
            # Both shells join the words again, without their quotes.
            return " ".join(arguments[position + 1 :])
    return ""


def _role_of(parameter: str) -> str:
    """What the word after a parameter is. PowerShell takes the start of a parameter's name for the whole."""
    if parameter in _PARAMETERS:
        return _PARAMETERS[parameter]
    fitting = (role for name, role in _PARAMETERS.items() if len(parameter) > 2 and name.startswith(parameter))
    return next(fitting, "positional")

"""The commands that explain an install, and complete its commands."""

from pathlib import Path

from .common import Commands, flag, workspace


def add_commands(command: Commands) -> None:
    doctor = command("doctor", "doctor:doctor", "check the install and the workspace, and say how to mend them")
    workspace(doctor)
    why = command("why", "why:why", "say whether a file is indexed, and if not, which rule keeps it out")
    why.add_argument("file", type=Path, metavar="PATH", help="a file or a folder")
    workspace(why, positional=False)
    for parser in (doctor, why):
        flag(parser, "--json", "print JSON")
        parser.set_defaults(port=None)

    completion = command("completion", "completion:completion", "print a shell's completion script")
    completion.add_argument("shell", choices=["bash", "zsh", "fish"], help="the shell")

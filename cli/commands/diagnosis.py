"""The commands that explain an install: doctor and why. The doctor package does the looking."""

from argparse import Namespace
from pathlib import Path

import msgspec

from .. import doctor
from ..arguments import Commands, add_json, add_workspace
from ..output import print_json, print_styled, shown_path
from ..target import Target

_STYLES = {"ok": "green", "warning": "yellow", "failure": "red"}


def add_commands(commands: Commands) -> None:
    parser = commands.add("doctor", run_doctor, "check the install and the workspace, and say how to repair them")
    add_workspace(parser)
    add_json(parser)

    parser = commands.add("why", why, "say whether a file is indexed, and if not, which rule keeps it out")
    parser.add_argument("file", type=Path, metavar="PATH", help="a file or a folder")
    add_workspace(parser, positional=False)
    add_json(parser)


def run_doctor(arguments: Namespace) -> int:
    findings = []
    for check, finding in doctor.run_checks(Target.of(arguments)):
        findings.append({"check": check, **finding._asdict()})
        if not arguments.json:
            print_styled(
                (f"{finding.level:<8}", _STYLES[finding.level]), (f"{check:<10}", "dim"), (finding.message, "")
            )
            if finding.fix:
                print_styled((f"{'fix: ':>17}", "dim"), (finding.fix, "bold"))
    is_healthy = all(finding["level"] != "failure" for finding in findings)
    if arguments.json:
        print_json({"ok": is_healthy, "findings": findings})
    return 0 if is_healthy else 1


def why(arguments: Namespace) -> int:
    answer = doctor.explain_path(Target.of(arguments), arguments.file)
    if arguments.json:
        print_json(msgspec.structs.asdict(answer))
    else:
        verdict = ("indexed", "green") if answer.indexed else ("not indexed", "yellow")
        print_styled((shown_path(answer.path), "cyan"), (" is ", ""), verdict, (f": {answer.explanation}.", ""))
        if answer.fix:
            print_styled(("fix: ", "dim"), (answer.fix, "bold"))
    return 0 if answer.indexed else 1

"""doctor."""

import sqlite3
from argparse import Namespace
from collections.abc import Callable, Iterator

from ...pipeline.errors import VectrError
from ..doctor.daemon import check_daemon, check_team
from ..doctor.editors import check_editors, check_hooks
from ..doctor.finding import Finding, failure
from ..doctor.index import check_index
from ..doctor.install import check_install, check_settings
from ..doctor.machine import check_space, check_watches
from ..doctor.memory import check_memory
from ..doctor.models import check_models
from ..doctor.subject import Subject
from ..output import print_json, print_styled

_STYLES = {"ok": "green", "warning": "yellow", "failure": "red"}


def doctor(arguments: Namespace) -> int:
    found = []
    for check, finding in _findings(arguments):
        found.append({"check": check, **finding._asdict()})
        if not arguments.json:
            print_styled((f"{finding.level:<8}", _STYLES[finding.level]), (f"{check:<9}", "dim"), (finding.message, ""))
            if finding.fix:
                print_styled((f"{'fix: ':>17}", "dim"), (finding.fix, "bold"))
    is_sound = all(each["level"] != "failure" for each in found)
    if arguments.json:
        print_json({"ok": is_sound, "findings": found})
    return 0 if is_sound else 1


def _findings(arguments: Namespace) -> Iterator[tuple[str, Finding]]:
    if bad_settings := list(check_settings()):  # Every other check would trip over them.
        yield from (("settings", finding) for finding in bad_settings)
        return
    subject = Subject(arguments)
    for name, check in _checks(subject).items():
        try:
            yield from ((name, finding) for finding in check(subject))
        except (VectrError, OSError, ValueError, sqlite3.Error) as error:
            yield name, failure(f"It could not be checked: {error}", subject.command("restart"))


def _checks(subject: Subject) -> dict[str, Callable[[Subject], Iterator[Finding]]]:
    editors = {"editors": check_editors, "hooks": check_hooks}
    if subject.remote:
        return {"install": check_install, "team": check_team, **editors}
    index = {"index": check_index, "watches": check_watches} if subject.launch.mode != "memory-only" else {}
    memory = {"memory": check_memory} if subject.launch.mode != "search-only" else {}
    running = {"install": check_install, "model": check_models, "daemon": check_daemon}
    return running | index | memory | {"space": check_space} | editors

"""The daemon, or the team's shared instance."""

import shlex
from collections.abc import Iterator

from ...api.version import product_version
from ...pipeline.errors import VectrError
from .finding import Finding, failure, ok, warning
from .subject import Subject


def check_daemon(subject: Subject) -> Iterator[Finding]:
    answer, restart = subject.answer, subject.command("restart")
    if answer is None or subject.instance is None:
        yield warning("Vectr is not running, so editors cannot reach it over HTTP.", subject.command("start"))
    elif isinstance(answer, VectrError):
        yield failure(f"{answer} Its log is {subject.workspace.state.log}.", restart)
    else:
        yield ok(f"It answers on port {subject.instance.port}, in {answer.mode} mode.")
        if answer.version_stamp != product_version():
            yield warning(f"It is Vectr {answer.version_stamp}, but {product_version()} is installed.", restart)
        elif subject.instance.is_outdated:
            yield warning("It was started from an older or other installation of Vectr.", restart)
        if answer.indexing_error:
            yield failure(answer.indexing_error, restart)
    for root in subject.workspace.roots:
        if not root.is_dir():
            yield failure(f"The root {root} is gone.", shlex.join(["mkdir", "-p", str(root)]))


def check_team(subject: Subject) -> Iterator[Finding]:
    assert subject.remote
    url, status = subject.remote.url, subject.status
    if status is None:
        yield failure(str(subject.answer), subject.command("connect", "--url", url, "--api-key", "KEY"))
        return
    yield ok(f"{url} answers, with {status.indexed_files:,} files and {status.notes_count:,} notes.")
    for problem in dict.fromkeys(filter(None, (status.indexing_error, status.model_error, status.memory_model_error))):
        yield warning(f"The server says: {problem}", "vectr doctor  # on the server")

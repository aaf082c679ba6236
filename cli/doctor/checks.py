"""The list of doctor's checks, and those on what is running: the daemon, a team's instance and the models."""

import sqlite3
from collections.abc import Callable, Iterator

from ...api.version import product_version
from ...pipeline import shown_commands
from ...pipeline.embedding import EmbeddingModel
from ...pipeline.errors import VectrError
from ...pipeline.web import display_url
from ...workers import Autostart
from ..target import Target
from .approvals import check_approvals
from .editors import check_editors, check_hooks
from .examination import Examination, Finding, failure, ok, warning
from .machine import check_install, check_settings, check_space, check_watches
from .startup import check_startup
from .stores import check_index, check_memory, check_shared_notes, check_vector_search

_Check = Callable[[Examination], Iterator[Finding]]


def run_checks(target: Target) -> Iterator[tuple[str, Finding]]:
    """Each finding as it is made, with the name of its check."""
    bad_settings = list(check_settings())
    if bad_settings:  # Every other check would trip over them.
        for finding in bad_settings:
            yield "settings", finding
        return
    exam = Examination(target)
    for name, check in (_checks_for(exam) | {"approvals": check_approvals}).items():
        try:
            for finding in check(exam):
                yield name, finding
        except (VectrError, OSError, ValueError, sqlite3.Error) as error:
            yield name, failure(f"It could not be checked: {error}", exam.command("restart"))


def _checks_for(exam: Examination) -> dict[str, _Check]:
    if exam.remote:
        return {
            "install": check_install,
            "team": check_team,
            "editors": check_editors,
            "hooks": check_hooks,
            "startup": check_startup,
        }
    checks: dict[str, _Check] = {"install": check_install, "model": check_models, "daemon": check_daemon}
    if exam.launch.mode != "memory-only":
        checks |= {"index": check_index, "vectors": check_vector_search, "watches": check_watches}
    if exam.launch.mode != "search-only":
        checks |= {"memory": check_memory, "shared": check_shared_notes}
    return checks | {"space": check_space, "editors": check_editors, "hooks": check_hooks, "startup": check_startup}


def check_daemon(exam: Examination) -> Iterator[Finding]:
    """Whether the daemon answers, runs the installed code, and has all of its roots."""
    answer = exam.answer
    restart = exam.command("restart")
    record = Autostart.around(exam.workspace.root)
    if exam.instance is None and record and record.launch.temporary and not record.obstacle:
        yield ok("This worktree gets a temporary instance when an editor is used in it.")
    elif answer is None or exam.instance is None:
        yield warning("Vectr is not running.", exam.command("start"))
    elif isinstance(answer, VectrError):
        yield failure(f"{answer} Its log is {exam.workspace.state.log}.", restart)
    else:
        yield ok(f"It answers on port {exam.instance.port}, in {answer.mode} mode.")
        if answer.version_stamp != product_version():
            yield warning(f"It is Vectr {answer.version_stamp}, but {product_version()} is installed.", restart)
        elif exam.instance.is_outdated:
            yield warning("It was started from an older or other installation of Vectr.", restart)
        if answer.indexing_error:
            yield failure(answer.indexing_error, restart)
    for root in exam.workspace.roots:
        if not root.is_dir():
            yield failure(f"The root {root} is gone.", shown_commands.command_to_make_folder(root))


def check_team(exam: Examination) -> Iterator[Finding]:
    """Whether the team's instance answers, and what it says is wrong with it."""
    assert exam.remote
    url = exam.remote.url
    status = exam.status
    if status is None:
        yield failure(str(exam.answer), exam.command("connect", "--url", url, "--api-key", "KEY"))
        return
    yield ok(f"{url} answers, with {status.indexed_files:,} files and {status.notes_count:,} notes.")
    for problem in _distinct(status.indexing_error, status.model_error, status.memory_model_error):
        yield warning(f"The server says: {problem}", "vectr doctor  # on the server")


def check_models(exam: Examination) -> Iterator[Finding]:
    """Whether the model or endpoint that embeds code works, and the one that embeds memory."""
    models = {}
    if exam.launch.mode != "memory-only":
        models["code"] = EmbeddingModel()
    if exam.launch.mode != "search-only":
        models["memory"] = EmbeddingModel.for_memory()
    if exam.status:
        restart = exam.command("restart")
        errors = _distinct(exam.status.model_error, exam.status.memory_model_error)
        for error in errors:
            yield failure(f"The daemon gets no vectors, and goes by words: {error}", restart)
        if errors:
            return
        configured = EmbeddingModel().name
        if exam.status.embed_model != configured:
            message = f"The daemon uses {exam.status.embed_model}, but this shell's settings name {configured}."
            yield warning(message, restart)
            return
    for key, model in {model.key: model for model in models.values()}.items():
        uses = " and ".join(use for use, each in models.items() if each.key == key)
        yield _check_endpoint(model, uses, exam) if model.choice.url else _check_local_model(model, uses, exam)


def _check_endpoint(model: EmbeddingModel, uses: str, exam: Examination) -> Finding:
    url = display_url(model.choice.url)
    restart = exam.command("restart")
    try:
        width = model.probe_width()
    except VectrError as error:
        prefix = "VECTR_MEMORY_EMBED" if uses == "memory" else "VECTR_EMBED"
        return failure(str(error), f"{restart}  # once the server runs, and {prefix}_URL and _API_KEY are right")
    known = model.manifest()
    if known and known.width != width:
        fix = shown_commands.in_turn(shown_commands.command_to_remove(model.manifest_file), restart)
        return failure(f"{url} gives {width} dimensions, where it gave {known.width}.", fix)
    return ok(f"{url} embeds {uses} with {model.name} ({width} dimensions).")


def _check_local_model(model: EmbeddingModel, uses: str, exam: Examination) -> Finding:
    if model.manifest() is None:
        if exam.status:
            progress = exam.status.model_progress or "it is being prepared"
            return warning(f"{model.name} is not ready: {progress}.", exam.command("status"))
        return warning(f"{model.name} is not downloaded yet.", exam.command("start"))
    try:
        width = model.load().embed(["probe"]).shape[1]
    except Exception as error:  # The runtime's and the tokenizer's errors have no narrower base.
        fix = shown_commands.in_turn(shown_commands.command_to_remove(model.path), exam.command("restart"))
        return failure(f"{model.name} does not run: {' '.join(str(error).split())[:300]}", fix)
    return ok(f"{model.name} embeds {uses} ({width} dimensions).")


def _distinct(*problems: str | None) -> list[str]:
    return list(dict.fromkeys(problem for problem in problems if problem))

"""The model or endpoint that embeds code, and the one that embeds memory."""

import shlex
from collections.abc import Iterator

from ...pipeline.embedding import ModelFolder
from ...pipeline.errors import VectrError
from ...pipeline.web import shown_url
from .finding import Finding, failure, ok, warning
from .subject import Subject

_PROBE = ["probe"]


def check_models(subject: Subject) -> Iterator[Finding]:
    status, restart = subject.status, subject.command("restart")
    wanted = {"code": ModelFolder()} if subject.launch.mode != "memory-only" else {}
    wanted |= {"memory": ModelFolder.for_memory()} if subject.launch.mode != "search-only" else {}
    if status and (errors := dict.fromkeys(filter(None, (status.model_error, status.memory_model_error)))):
        yield from (failure(f"The daemon gets no vectors, and goes by words: {each}", restart) for each in errors)
    elif status and status.embed_model != (named := ModelFolder().name):
        yield warning(f"The daemon uses {status.embed_model}, but this shell's settings name {named}.", restart)
    else:
        for key, model in {model.key: model for model in wanted.values()}.items():
            whose = " and ".join(name for name, each in wanted.items() if each.key == key)
            yield (_hosted if model.choice.url else _local)(model, whose, subject)


def _hosted(model: ModelFolder, whose: str, subject: Subject) -> Finding:
    from ...pipeline.embedding import Endpoint

    url, restart = shown_url(model.choice.url), subject.command("restart")
    try:
        width = Endpoint(model.choice).vectors(_PROBE, attempts=1).shape[1]
    except VectrError as error:
        prefix = "VECTR_MEMORY_EMBED" if whose == "memory" else "VECTR_EMBED"
        return failure(str(error), f"{restart}  # once the server runs, and {prefix}_URL and _API_KEY are right")
    if (known := model.manifest()) and known.width != width:
        forget = shlex.join(["rm", str(model.manifest_file)])
        return failure(f"{url} gives {width} dimensions, where it gave {known.width}.", f"{forget} && {restart}")
    return ok(f"{url} embeds {whose} with {model.name} ({width} dimensions).")


def _local(model: ModelFolder, whose: str, subject: Subject) -> Finding:
    if model.manifest() is None:
        if subject.status:
            progress = subject.status.model_progress or "it is being prepared"
            return warning(f"{model.name} is not ready: {progress}.", subject.command("status"))
        return warning(f"{model.name} is not downloaded yet.", subject.command("start"))
    try:
        width = model.load().embed(_PROBE).shape[1]
    except Exception as error:  # The runtime's and the tokenizer's errors have no narrower base.
        fix = f"{shlex.join(['rm', '-r', str(model.path)])} && {subject.command('restart')}"
        return failure(f"{model.name} does not run: {' '.join(str(error).split())[:300]}", fix)
    return ok(f"{model.name} embeds {whose} ({width} dimensions).")

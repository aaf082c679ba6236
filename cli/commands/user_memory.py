"""The commands on the per-user store: `vectr knowledge` and `vectr records`.

They run in this process, and need no daemon. After a write they wait while workers compute its vectors.
"""

import argparse
import os
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

import msgspec

from ... import workers
from ...api import registry
from ...api.client import Client, UnreachableError
from ...api.operation import Operation
from ...api.schemas.knowledge import FORGET, FORGET_CATEGORY, INGEST, INGEST_FILE
from ...api.service import Call
from ...memory import knowledge, records
from ...pipeline.errors import VectrError
from ...pipeline.text import decode
from ..arguments import Commands, add_json, argument_type
from ..calls import run_here, user_call
from ..launch_options import load_settings
from ..output import ProgressBars, notify, print_data, print_json, print_styled
from ..target import named_file
from .operations import add_operation, add_operations, call_and_print, given_arguments

_POLL_SECONDS = 0.25
_STALLED_SECONDS = 60


def add_commands(commands: Commands) -> None:
    _add_knowledge_commands(commands)
    _add_records_commands(commands)


def _add_knowledge_commands(commands: Commands) -> None:
    group = commands.group("knowledge", "keep and search documents and facts; needs no daemon and no repository")

    parser = group.add("ingest", ingest, "add or refresh files, folders or a text")
    parser.add_argument("paths", nargs="*", metavar="PATH", help="a file or a folder; `-` reads standard input")
    parser.add_argument("--text", help="ingest this text")
    parser.add_argument("--source", metavar="LABEL", help="the source of --text or of standard input")
    size_type = argument_type(knowledge.KnowledgeSettings.parse_chunk_size)
    parser.add_argument("--chunk-size", type=size_type, metavar="N", help="in characters (512)")
    overlap_type = argument_type(knowledge.KnowledgeSettings.parse_chunk_overlap)
    parser.add_argument("--chunk-overlap", type=overlap_type, metavar="N", help="in characters (64)")
    add_json(parser)

    add_operations(commands, registry.operations_in("knowledge"), {"knowledge remember": remember_fact})

    parser = group.add("forget", forget_facts, "erase a fact, or a category of them")
    either = parser.add_mutually_exclusive_group(required=True)
    either.add_argument("memory_id", nargs="?", metavar="ID", help="the fact's id, as recall shows it")
    either.add_argument("--category", help="every fact in this category")
    add_json(parser)


def ingest(arguments: Namespace) -> int:
    """Ingest the text and each path. A path that fails does not stop the others."""
    sizes = knowledge.ChunkSizes.configured(arguments.chunk_size, arguments.chunk_overlap)
    text = _text_to_ingest(arguments)
    call = user_call()
    replies = []
    has_failed = False
    if text is not None:
        replies.append(run_here(call, INGEST, {"text": text, "source": arguments.source}, sizes=sizes))
    for path in arguments.paths:
        if path == "-":
            continue
        try:
            named_file(path)
            with ProgressBars("Files") as bars:
                replies.append(run_here(call, INGEST_FILE, {"path": path}, sizes=sizes, on_progress=bars.show))
        except VectrError as error:
            notify(f"Error: {error}")
            has_failed = True
    pending = _wait_for_vectors(knowledge.Documents(call.knowledge_memory).pending_vectors) if replies else 0
    for reply in replies:
        # The text mentions them once, at its end.
        reply.vectors_owed = pending if arguments.json or reply is replies[-1] else 0
        _print_reply(arguments, INGEST, reply, call)
    return 1 if has_failed else 0


def _text_to_ingest(arguments: Namespace) -> str | None:
    """The text of `--text` or of standard input, if either is given."""
    is_piped = "-" in arguments.paths
    if is_piped and arguments.text is not None:
        raise VectrError("Give either --text or `-`.")
    text = decode(sys.stdin.buffer.read()) if is_piped else arguments.text
    if text is None and not arguments.paths:
        raise VectrError("Name a file or a folder, give --text, or pipe text to `-`.")
    if text is None and arguments.source is not None:
        raise VectrError("--source labels --text or standard input. A file's source is its path.")
    if text and "\0" in text:
        raise VectrError("Standard input is not text. Name a PDF by its path.")
    return text


def remember_fact(operation: Operation, arguments: Namespace) -> int:
    call = user_call()
    reply = run_here(call, operation, given_arguments(operation, arguments))
    reply.vectors_owed = _wait_for_vectors(knowledge.Facts(call.knowledge_memory).pending_vectors)
    _print_reply(arguments, operation, reply, call)
    return 0


def forget_facts(arguments: Namespace) -> int:
    if arguments.category is None:
        return call_and_print(FORGET, arguments, {"memory_id": arguments.memory_id})
    return call_and_print(FORGET_CATEGORY, arguments, {"category": arguments.category})


def _print_reply(arguments: Namespace, operation: Operation, reply: Any, call: Call) -> None:
    if arguments.json:
        print_json(msgspec.to_builtins(reply))
    else:
        print_styled((registry.render(operation, reply, call), ""))


def _add_records_commands(commands: Commands) -> None:
    """Add vector-memory's commands. As there, the collection and the model may be named before the command or after."""
    group = commands.group("records", "keep and search records with metadata; needs no daemon and no repository")
    group.parser.add_argument("--collection", default="", help="the collection")
    _add_model_flags(group.parser)
    for operation in (*registry.operations_in("records"), *registry.operations_in("collections")):
        if operation.command:
            _add_model_flags(add_operation(commands, operation, run_records_command, as_text=True))


def _add_model_flags(parser: ArgumentParser) -> None:
    # They have no default, which would undo the same flag before the command.
    parser.add_argument("--ollama-url", default=argparse.SUPPRESS, metavar="URL", help="as VECTR_MEMORY_EMBED_URL")
    parser.add_argument("--embed-model", default=argparse.SUPPRESS, metavar="NAME", help="as VECTR_MEMORY_EMBED_MODEL")
    parser.add_argument("--qdrant-url", default=argparse.SUPPRESS, help=argparse.SUPPRESS)


def run_records_command(operation: Operation, arguments: Namespace) -> int:
    """The handler of every records command. Errors are worded as vector-memory words them."""
    _apply_model_flags(arguments)
    given = {"collection": arguments.collection} | given_arguments(operation, arguments)
    if given.get("text") == "-":
        given["text"] = decode(sys.stdin.buffer.read())
    if given.get("file", "-") != "-":
        named_file(given["file"])
    try:
        call = user_call()
        parsed, _ = operation.parse(given)
    except VectrError as error:
        notify(records.VectorMemory.describe_error(error))
        return 1
    try:
        reply = registry.run(operation, call, parsed)
    except VectrError as error:
        notify(str(error))
        return 1
    if reply.data is not None and arguments.json:
        print_json(reply.data)
    elif reply.data is not None:
        print_data(reply.text.rstrip())
    # A command that is given ids changes records, but writes no text.
    if operation.effect == "adds" and "ids" not in given:
        sys.stdout.flush()
        _wait_for_vectors(records.Records(call.user_memory, given.get("to") or given["collection"]).pending_vectors)
    return 0


def _apply_model_flags(arguments: Namespace) -> None:
    """Pass the model flags on as variables, so that workers see them too."""
    if "embed_model" in arguments:
        os.environ["VECTR_MEMORY_EMBED_MODEL"] = arguments.embed_model
    if "ollama_url" in arguments:
        os.environ["VECTR_MEMORY_EMBED_URL"] = arguments.ollama_url
        os.environ.setdefault("VECTR_MEMORY_EMBED_MODEL", records.VectorMemory.DEFAULT_MODEL)


def _wait_for_vectors(count_pending: Callable[[], int]) -> int:
    """Show progress while workers compute the pending vectors.

    Returns how many are left, if they cannot be had now or the user will not wait.
    """
    total = pending = count_pending()
    if not pending:
        return 0
    notify("The text is saved, and searchable by words. Adding vectors; Ctrl-C leaves them for later.")
    load_settings()
    keeper = workers.VectorKeeper()
    last_note = ""
    noted_at = time.monotonic()
    try:
        with ProgressBars("Vectors") as bars:
            while pending := count_pending():
                keeper.step()
                note = _model_progress(keeper.instance)
                if note != last_note:
                    last_note = note
                    noted_at = time.monotonic()
                if min(keeper.stalled_seconds, time.monotonic() - noted_at) > _STALLED_SECONDS:
                    log = keeper.instance.launch.workspace.state.log if keeper.instance else None
                    raise VectrError(f"the workers are making no progress (see {log})")
                total = max(total, pending)
                bars.show(total - pending, total, note)
                time.sleep(_POLL_SECONDS)
            bars.show(total, total)
    except KeyboardInterrupt:
        pass
    except VectrError as error:
        notify(f"Vectors are delayed: {error}")
    finally:
        keeper.release()
    return pending


def _model_progress(instance: "workers.Instance | None") -> str:
    """How far the instance has come in preparing the model. Raises VectrError if it has failed to."""
    if instance is None:
        return ""
    try:
        status = Client.of(instance).status()
    except UnreachableError:
        return ""
    if status.model_error:
        raise VectrError(status.model_error)
    return status.model_progress or ""

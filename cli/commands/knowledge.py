"""vectr knowledge. It works on the store itself, and leaves the vectors of a long ingest to workers."""

import sys
from argparse import Namespace
from collections.abc import Callable
from typing import Any

import msgspec

from ...api.operations import knowledge as tools
from ...api.operations.knowledge.common import documents, facts
from ...api.operations.knowledge.documents import ingest_path, ingest_text
from ...api.operations.operation import Operation
from ...api.service import Call
from ...memory.knowledge import chosen_sizes
from ...pipeline.errors import VectrError
from ...pipeline.workspace import decode
from ..named_files import named_file
from ..output import notify, print_json, print_styled
from ..progress import Progress
from ..user_memory import await_vectors, user_call


def _parsed(operation: Operation, given: dict[str, Any]) -> Any:
    return operation.parse(given)[0]


def _show(arguments: Namespace, operation: Operation, call: Call, reply: Any) -> None:
    if arguments.json:
        print_json(msgspec.to_builtins(reply))
    elif operation.render:
        print_styled((operation.render(reply, call), ""))


def _command(operation: Operation) -> Callable[[Namespace], int]:
    def run(arguments: Namespace) -> int:
        call = user_call()
        _show(arguments, operation, call, operation.run(call, _parsed(operation, vars(arguments))))
        return 0

    return run


search, delete, recall, stats = map(_command, (tools.SEARCH, tools.DELETE_SOURCE, tools.RECALL, tools.STATUS))


def forget(arguments: Namespace) -> int:
    return _command(tools.FORGET if arguments.category is None else tools.FORGET_CATEGORY)(arguments)


def remember(arguments: Namespace) -> int:
    call = user_call()
    saved: Any = tools.REMEMBER.run(call, _parsed(tools.REMEMBER, vars(arguments)))
    saved.vectors_owed = await_vectors(facts(call).vectors_owed)
    _show(arguments, tools.REMEMBER, call, saved)
    return 0


def ingest(arguments: Namespace) -> int:
    """A path that fails does not stop the others."""
    sizes, text = chosen_sizes(arguments.chunk_size, arguments.chunk_overlap), _given_text(arguments)
    call, replies, failures = user_call(), [], 0
    if text is not None:
        replies.append(ingest_text(call, _parsed(tools.INGEST, {"text": text, "source": arguments.source}), sizes))
    for path in [path for path in arguments.paths if path != "-"]:
        try:
            named_file(path)
            with Progress("Files") as progress:
                replies.append(ingest_path(call, _parsed(tools.INGEST_FILE, {"path": path}), sizes, progress.show))
        except VectrError as error:
            notify(f"Error: {error}")
            failures += 1
    owed = await_vectors(documents(call).vectors_owed) if replies else 0
    for reply in replies:
        reply.vectors_owed = owed if arguments.json or reply is replies[-1] else 0
        _show(arguments, tools.INGEST, call, reply)
    return int(failures > 0)


def _given_text(arguments: Namespace) -> str | None:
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

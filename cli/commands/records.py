"""vectr records."""

import os
import sys
from argparse import Namespace
from typing import Any

from ...memory.records import Records, with_its_type
from ...pipeline.errors import VectrError
from ...pipeline.workspace import decode
from ..arguments.records import COMMANDS
from ..named_files import named_file
from ..output import notify, print_data, print_json
from ..user_memory import await_vectors, user_call

_MODEL_FLAGS = {"ollama_url": "VECTR_MEMORY_EMBED_URL", "embed_model": "VECTR_MEMORY_EMBED_MODEL"}
_VECTOR_MEMORYS_MODEL = "qwen3-embedding:8b"


def run(arguments: Namespace) -> int:
    given, operation = vars(arguments), COMMANDS[arguments.subcommand]
    os.environ.update({variable: given[name] for name, variable in _MODEL_FLAGS.items() if name in given})
    if "ollama_url" in given:
        os.environ.setdefault(_MODEL_FLAGS["embed_model"], _VECTOR_MEMORYS_MODEL)
    if given.get("text") == "-":
        given["text"] = decode(sys.stdin.buffer.read())
    if given.get("file", "-") != "-":
        named_file(given["file"])
    try:
        call, parsed = user_call(), operation.parse(given)[0]
    except VectrError as error:
        notify(with_its_type(error))
        return 1
    try:
        reply: Any = operation.run(call, parsed)
    except VectrError as error:
        notify(str(error))
        return 1
    if reply.data is not None:
        print_json(reply.data) if arguments.json else print_data(reply.text.rstrip())
    if operation.effect == "adds" and "ids" not in given:
        sys.stdout.flush()
        await_vectors(Records(call.user_memory, given.get("to") or given["collection"]).vectors_owed)
    return 0

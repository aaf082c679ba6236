"""The commands that ask about code: search, fetch, locate, trace, impact and map.

The daemon runs these too, for another process. See ../caller.py for what that asks of them.
"""

import os
import sys
from argparse import Namespace
from pathlib import Path

import msgspec

from ...api import registry
from ...api.operation import Operation
from ...api.renderers.occurrences import STALE_WARNING, occurrence_lines, totals_text
from ...api.renderers.search import (
    CHANGED_WARNING,
    FRAMES_HEADING,
    LOW_CONFIDENCE,
    excerpt_text,
    explanation_text,
    frame_lines,
    missing_text,
    numbered_text,
)
from ...api.schemas.search import FetchReply, SearchArguments, SearchReply, SearchResult
from ...pipeline.state import StateFolder
from ...pipeline.text import decode
from ...workers import Launch
from ..arguments import Commands
from ..caller import current_folder, local_path, require_own_process
from ..calls import call_operation, index_client, request
from ..output import notify, print_code, print_json, print_styled, print_text, shown_path
from ..target import Target, absolute_if_exists, instance_around
from .operations import add_operations, call_and_print, exit_code, given_arguments

_OCCURRENCE_STYLES = {"file": "bold cyan", "symbol": "magenta", "match": "", "context": "dim"}


def add_commands(commands: Commands) -> None:
    add_operations(commands, registry.operations_in("search"), {"search": search, "fetch": fetch})
    add_operations(commands, registry.operations_in("graph"), dict.fromkeys(("locate", "trace", "impact"), ask_graph))


def search(operation: Operation, arguments: Namespace) -> int:
    given = given_arguments(operation, arguments, resolve=str)
    given["path"], workspace = _split_paths(given.get("path", []))
    is_exact = SearchArguments(**given).exact
    if not is_exact:
        given["query"] = _or_standard_input(given["query"])
    with index_client(Target(workspace, arguments.port), needs_model=not is_exact) as client:
        reply = request(client, operation, given)
        # A terminal or a pipe can take every line, however many pages that is.
        while is_exact and not given.get("max_tokens") and reply["exact"]["next_offset"]:
            require_own_process()  # The daemon is not to hold them all.
            page = request(client, operation, given | {"offset": reply["exact"]["next_offset"]})
            reply["results"] += page["results"]
            reply["exact"]["next_offset"] = page["exact"]["next_offset"]
    if arguments.json:
        print_json(reply)
    else:
        _print_search(msgspec.convert(reply, SearchReply))
    return 0


def _or_standard_input(typed: str) -> str:
    """For `-`, what is piped in, such as a trace."""
    if typed != "-":
        return typed
    require_own_process()
    return decode(sys.stdin.buffer.read())


def _split_paths(typed: list[str]) -> tuple[list[str], list[Path]]:
    """The globs to search, and the workspace's path if one follows from them. A path that exists says both."""
    globs = []
    folders = []
    for each in typed:
        sign = "!" if each.startswith("!") else ""
        name = os.path.expanduser(each.removeprefix(sign))
        if not os.path.exists(local_path(name)):
            globs.append(sign + name)
            continue
        path = Path(os.path.realpath(local_path(name)))
        if path.suffix == ".code-workspace":
            return [glob for glob in typed if glob != each], [path]
        globs.append(f"{sign}{path}")
        if not sign:
            folders.append(path if path.is_dir() else path.parent)
    return globs, [_workspace_around(folders[0])] if folders else []


def _workspace_around(folder: Path) -> Path:
    """A path that leads to the folder's index. With no daemon running, only the workspace's root does."""
    if instance_around(folder):
        return folder
    return next((each for each in (folder, *folder.parents) if Launch.last(StateFolder.of(each))), folder)


def _print_search(reply: SearchReply) -> None:
    if reply.frames:
        print_styled((FRAMES_HEADING, "bold"))
        print_text("\n".join([*frame_lines(reply.frames, shown_path), ""]))
    if reply.exact:
        for text, part in occurrence_lines(reply.results, shown_path):
            print_styled((text, _OCCURRENCE_STYLES[part]))
    else:
        for rank, hit in enumerate(reply.results, 1):
            _print_hit(rank, hit)
    if not reply.results:
        notify(f"No results found for: {reply.query}")
    if reply.exact:
        notify(totals_text(reply.exact))
    left_out = reply.exact.lines - len(reply.results) if reply.exact else reply.omitted
    if left_out:
        notify(f"{left_out} more did not fit. Raise --max-tokens, or leave it out.")
    if reply.low_confidence:
        notify(f"Low confidence. {LOW_CONFIDENCE}")
    if reply.notice:
        notify(reply.notice)


def _print_hit(rank: int, hit: SearchResult) -> None:
    print_styled(
        (f"[{rank}] ", "bold"),
        (shown_path(hit.file), "bold cyan"),
        (f"  lines {hit.lines}  score {hit.score:.3f}", "dim"),
        (f"  {hit.symbol}" if hit.symbol else "", "bold magenta"),
        (f"  at line {hit.line}" if hit.line else "", ""),
        (f"  {STALE_WARNING}" if hit.stale else "", "yellow"),
    )
    if hit.explanation:
        print_styled((explanation_text(hit.explanation), "dim"))
    if hit.numbered:
        print_text(hit.content)
    else:
        _print_numbered(hit.content, hit.file, hit.lines)
    if hit.abridged:
        print_styled((f"(abridged; vectr fetch {shown_path(hit.id)})", "dim"))
    print_text("")


def _print_numbered(code: str, file: str, lines: str) -> None:
    print_code(code, file, lines, numbered_text(code, lines))


def fetch(operation: Operation, arguments: Namespace) -> int:
    given = given_arguments(operation, arguments, resolve=_absolute_if_id)
    answer = call_operation(Target.of(arguments), operation, given)
    reply = msgspec.convert(answer, FetchReply)
    if arguments.json:
        print_json(answer)
    else:
        _print_excerpts(reply)
    if reply.note:
        notify(reply.note)
    return exit_code(operation, given, answer)


def _print_excerpts(reply: FetchReply) -> None:
    for result in reply.results:
        if not result.found:
            notify(missing_text(result))
            continue
        print_styled((f"[{shown_path(result.file_path)}:{result.lines}]", "bold cyan"))
        if result.members:
            print_text(excerpt_text(result))
        else:
            _print_numbered(result.content, result.file_path, result.lines)
        if result.reason:
            notify(CHANGED_WARNING)
        if result.next_id and not result.members:
            notify(f"The range was cut. The rest is {shown_path(result.next_id)}")


def ask_graph(operation: Operation, arguments: Namespace) -> int:
    """The handler of the commands whose argument is a symbol or a file."""
    given = given_arguments(operation, arguments, resolve=_absolute_if_file)
    if operation.name == "locate":
        given["name"] = _or_standard_input(given["name"])
    return call_and_print(operation, arguments, given)


def _absolute_if_id(typed: str) -> str:
    """Make an id's path absolute. A folder must not hide the symbol of the same name."""
    return typed if os.path.isdir(local_path(typed)) else absolute_if_exists(typed)


def _absolute_if_file(name: str) -> str:
    """Make a file's path absolute. A folder, or a file with no suffix, must not hide the symbol of the same name."""
    is_file = "." in name and "\n" not in name and os.path.isfile(local_path(name.partition(":")[0]))
    return os.path.join(current_folder(), name) if is_file else name

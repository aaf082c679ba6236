"""search and fetch."""

import os
from argparse import Namespace
from pathlib import Path

import msgspec

from ...api.operations.fetch import CHANGED_WARNING, FetchReply, missing_text
from ...api.operations.search_reply import SearchReply, SearchResult
from ...api.operations.search_text import LOW_CONFIDENCE, STALE_WARNING, explanation_text, totals_text
from ...pipeline.workspace import StateFolder
from ...workers import last_launch
from ..asking import from_here
from ..connecting import connected
from ..locating import instance_around
from ..output import notify, print_code, print_json, print_styled, shown_path


def search(arguments: Namespace) -> int:
    globs, places = _globs_and_places(arguments.path)
    asked = {
        "query": " ".join(arguments.query),
        "n_results": arguments.n,
        "language": arguments.language,
        "path": globs,
        "exact": arguments.exact,
        "max_tokens": arguments.max_tokens,
        "explain": arguments.explain,
    }
    with connected(Namespace(**vars(arguments) | {"path": places}), needs_model=not arguments.exact) as client:
        answer = client.request("/v1/search", asked)
        # A terminal or a pipe can take every line, however many pages that is.
        while arguments.exact and not arguments.max_tokens and (offset := answer["exact"]["next_offset"]):
            page = client.request("/v1/search", asked | {"offset": offset})
            answer["results"] += page["results"]
            answer["exact"]["next_offset"] = page["exact"]["next_offset"]
    reply = msgspec.convert(answer, SearchReply)
    if arguments.json:
        print_json(answer)
        return 0
    for rank, hit in enumerate(reply.results, 1):
        if reply.exact:
            _print_occurrence(hit)
        else:
            _print_hit(rank, hit)
    if not reply.results:
        notify(f"No results found for: {reply.query}")
    elif reply.exact:
        notify(totals_text(reply.exact))
    if left_out := reply.exact.lines - len(reply.results) if reply.exact else reply.omitted:
        notify(f"{left_out} more did not fit. Raise --max-tokens, or leave it out.")
    if reply.low_confidence:
        notify(f"Low confidence. {LOW_CONFIDENCE}")
    if reply.notice:
        notify(reply.notice)
    return 0


def _globs_and_places(typed: list[str]) -> tuple[list[str], list[Path]]:
    """What to search, and where to look for the workspace. A path that exists says both."""
    globs, places = [], []
    for each in typed:
        sign, name = ("!", each[1:]) if each.startswith("!") else ("", each)
        name = os.path.expanduser(name)
        if not os.path.exists(name):
            globs.append(sign + name)
            continue
        path = Path(os.path.realpath(name))
        if path.suffix == ".code-workspace":
            return [glob for glob in typed if glob != each], [path]
        globs.append(f"{sign}{path}")
        if not sign:
            places.append(path if path.is_dir() else path.parent)
    return globs, [_workspace_around(place) for place in places[:1]]


def _workspace_around(folder: Path) -> Path:
    """With no daemon running, a subfolder must still lead to the index that holds it."""
    if instance_around(folder):
        return folder
    return next((each for each in (folder, *folder.parents) if last_launch(StateFolder.of(each))), folder)


def _print_hit(rank: int, hit: SearchResult) -> None:
    print_styled(
        (f"[{rank}] ", "bold"),
        (shown_path(hit.file), "bold cyan"),
        (f"  lines {hit.lines}  score {hit.score:.3f}", "dim"),
        (f"  {hit.symbol}" if hit.symbol else "", "bold magenta"),
        (f"  {STALE_WARNING}" if hit.stale else "", "yellow"),
    )
    if hit.explanation:
        print_styled((explanation_text(hit.explanation), "dim"))
    if hit.abridged:
        for line in hit.content.splitlines():
            print_styled((line, ""))
        print_styled((f"(abridged; vectr fetch {shown_path(hit.id)})", "dim"))
    else:
        print_code(hit.content, hit.file, hit.lines)
    print()


def _print_occurrence(hit: SearchResult) -> None:
    print_styled(
        (f"{shown_path(hit.file)}:{hit.lines.partition('-')[0]}", "bold cyan"),
        (f"  [{hit.symbol}]" if hit.symbol else "", "magenta"),
        (f"  {hit.content.strip()}", ""),
        (f"  {STALE_WARNING}" if hit.stale else "", "yellow"),
    )


def fetch(arguments: Namespace) -> int:
    with connected(arguments) as client:
        answer = client.request("/v1/fetch", {"ids": [from_here(each) for each in arguments.ids]})
    reply = msgspec.convert(answer, FetchReply)
    if arguments.json:
        print_json(answer)
    for result in [] if arguments.json else reply.results:
        if not result.found:
            notify(missing_text(result))
            continue
        print_styled((f"[{shown_path(result.file_path)}:{result.lines}]", "bold cyan"))
        print_code(result.content, result.file_path, result.lines)
        if result.reason:
            notify(CHANGED_WARNING)
        if result.next_id:
            notify(f"The range was cut. The rest is {shown_path(result.next_id)}")
    if reply.note:
        notify(reply.note)
    return 0 if all(result.found for result in reply.results) else 1

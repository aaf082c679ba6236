"""vectr cache."""

import contextlib
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from ...pipeline.database import snapshot
from ...pipeline.embedding import ModelFolder, read_archive, write_archive
from ...pipeline.errors import VectrError
from ...pipeline.index import FORMAT, IndexFolder, published_vectors, read_progress
from ...pipeline.web import shown_url, web_client
from ...pipeline.workspace import Files, Workspace, cache_root, counted, settings
from ...workers import cache_usage
from ..locating import workspace_roots
from ..named_files import named_file
from ..output import notify, print_json, print_styled


def export(arguments: Namespace) -> int:
    index, target = IndexFolder(Workspace(workspace_roots(arguments)).state), named_file(arguments.file)
    if not index.catalog.exists():
        raise VectrError("This workspace has no index. Run `vectr index` first.")
    if target.is_dir() or not target.parent.is_dir():
        raise VectrError(f"{target} is no file in a folder that exists.")
    with contextlib.closing(index.connect(read_only=True)) as db, snapshot(db):
        progress, (fingerprint,) = read_progress(db), db.execute("SELECT model_fingerprint FROM run").fetchone()
        count = write_archive(target, fingerprint, published_vectors(db))
    if owed := progress.vectors_total - progress.vectors_done:
        notify(f"{counted(owed, 'vector')} had not been computed yet.")
    _say(
        arguments,
        {"vectors": count},
        f"Exported {counted(count, 'vector')} to {target} ({_shown(target.stat().st_size)}).",
    )
    return 0


def import_vectors(arguments: Namespace) -> int:
    count, new = warm_from(arguments.source)
    _say(arguments, {"vectors": count, "new": new}, f"Imported {counted(count, 'vector')}, {new:,} of them new.")
    return 0


def warm_from(source: str) -> tuple[int, int]:
    is_url = source.startswith(("http://", "https://"))
    try:
        with _downloaded(source) if is_url else Files().open(named_file(source), sys.maxsize) as file:
            return read_archive(file, ModelFolder())
    except (VectrError, OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise VectrError(f"Nothing was imported from {shown_url(source) if is_url else source}: {cause}.") from None


@contextlib.contextmanager
def _downloaded(url: str) -> Iterator[Any]:
    import httpx2

    headers = {"Authorization": f"Bearer {token}"} if (token := settings.cache_token()) else {}
    with tempfile.TemporaryFile() as file:
        try:
            with (
                web_client(url) as web,
                web.stream("GET", url, headers=headers, follow_redirects=True, timeout=60) as reply,
            ):
                if not reply.is_success:
                    raise VectrError(f"HTTP {reply.status_code}")
                file.writelines(reply.iter_bytes())
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise VectrError(str(error) or type(error).__name__) from None
        yield file


def key(_: Namespace) -> int:
    print(f"vectr-{FORMAT}-{ModelFolder().key}")
    return 0


def status(arguments: Namespace) -> int:
    parts = cache_usage.cache_usage()
    return _list(arguments, parts, f"{_shown(sum(part.bytes for part in parts))} in {cache_root()}")


def prune(arguments: Namespace) -> int:
    parts = cache_usage.prune(arguments.max_size, arguments.dry_run)
    ending = f"{'Would free' if arguments.dry_run else 'Freed'} {_shown(sum(part.bytes for part in parts))}."
    return _list(arguments, parts, ending if parts else "There is nothing to prune.")


def _list(arguments: Namespace, parts: list[cache_usage.Usage], ending: str) -> int:
    for part in [] if arguments.json else parts:
        print_styled(
            (f"{_shown(part.bytes):>11}  {part.kind:<7}  {part.name}", ""),
            (part.remark and f"  ({part.remark})", "dim"),
        )
    _say(arguments, [part._asdict() for part in parts], ending)
    return 0


def _say(arguments: Namespace, data: Any, text: str) -> None:
    print_json(data) if arguments.json else print(text)


def _shown(size: int) -> str:
    return f"{size / 2**20:,.1f} MiB"

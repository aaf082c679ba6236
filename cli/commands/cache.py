"""`vectr cache`: sharing vectors between machines, and tidying the cache."""

import contextlib
import re
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ... import workers
from ...pipeline import embedding, index, settings
from ...pipeline.errors import VectrError
from ...pipeline.state import cache_root
from ...pipeline.text import counted
from ...pipeline.web import display_url, web_client
from ...pipeline.workspace import Files, Workspace
from ..arguments import Commands, add_json, add_switch, add_workspace, argument_type
from ..output import notify, print_json, print_styled
from ..target import Target, named_file

_UNITS = ("", "k", "m", "g", "t")


def add_commands(commands: Commands) -> None:
    group = commands.group("cache", "share vectors between machines, and tidy the cache")

    parser = group.add("export", export_vectors, "write this workspace's vectors to an archive")
    parser.add_argument("file", type=Path, help="the archive")
    add_workspace(parser, positional=False)
    add_json(parser)

    parser = group.add("import", import_vectors, "add an archive's vectors to the cache")
    parser.add_argument("source", metavar="FILE|URL", help="the archive")
    add_json(parser)

    group.add("key", key, "print a key for CI caches, which changes with the model and the index's format")
    add_json(group.add("status", status, "show what takes the space"))

    parser = group.add("prune", prune, "remove the indexes of folders that are gone, and the least used vectors")
    parser.add_argument(
        "--max-size", type=argument_type(_parse_size), default="2GB", metavar="SIZE", help="for vectors (default 2GB)"
    )
    add_switch(parser, "--dry-run", "only show what would go")
    add_json(parser)


def _parse_size(typed: str) -> int:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)i?b?", typed.strip().lower())
    if not found:
        raise ValueError("expected a size, such as 500MB or 2GB")
    return int(float(found[1]) * 1024 ** _UNITS.index(found[2]))


def export_vectors(arguments: Namespace) -> int:
    folder = index.IndexFolder(Workspace(Target.of(arguments).roots()).state)
    archive = named_file(arguments.file)
    if not folder.catalog.exists():
        raise VectrError("This workspace has no index. Run `vectr index` first.")
    if archive.is_dir() or not archive.parent.is_dir():
        raise VectrError(f"{archive} is no file in a folder that exists.")
    with folder.open_catalog(read_only=True) as catalog, catalog.snapshot():
        progress = catalog.progress()
        fingerprint = catalog.vectors.fingerprint() or ""  # There is none until the first vector.
        count = embedding.write_archive(archive, fingerprint, index.exported_vectors(catalog))
    if pending := progress.vectors_total - progress.vectors_done:
        notify(f"{counted(pending, 'vector')} had not been computed yet.")
    text = f"Exported {counted(count, 'vector')} to {archive} ({_mebibytes(archive.stat().st_size)})."
    _print_result(arguments, {"vectors": count}, text)
    return 0


def import_vectors(arguments: Namespace) -> int:
    count, new = import_archive(arguments.source)
    text = f"Imported {counted(count, 'vector')}, {new:,} of them new."
    _print_result(arguments, {"vectors": count, "new": new}, text)
    return 0


def import_archive(source: str) -> tuple[int, int]:
    """Add the vectors at a path or a URL to the cache. Returns how many there were, and how many were new."""
    is_url = source.startswith(("http://", "https://"))
    try:
        with _download(source) if is_url else Files().open(named_file(source), sys.maxsize) as file:
            return embedding.read_archive(file, embedding.EmbeddingModel())
    except (VectrError, OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise VectrError(f"Nothing was imported from {display_url(source) if is_url else source}: {cause}.") from None


@contextlib.contextmanager
def _download(url: str) -> Iterator[Any]:
    """A temporary file with the URL's content."""
    import httpx2  # It is slow to load, and `start` imports this module.

    token = settings.cache_token()
    headers = {"Authorization": f"Bearer {token}"} if token else {}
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
    print(f"vectr-{index.index_key()}-{embedding.EmbeddingModel().key}")
    return 0


def status(arguments: Namespace) -> int:
    parts = workers.measure_cache()
    _print_usage(arguments, parts, f"{_mebibytes(sum(part.bytes for part in parts))} in {cache_root()}")
    return 0


def prune(arguments: Namespace) -> int:
    parts = workers.prune_cache(arguments.max_size, arguments.dry_run)
    freed = f"{'Would free' if arguments.dry_run else 'Freed'} {_mebibytes(sum(part.bytes for part in parts))}."
    _print_usage(arguments, parts, freed if parts else "There is nothing to prune.")
    return 0


def _print_usage(arguments: Namespace, parts: "list[workers.CacheUsage]", summary: str) -> None:
    if arguments.json:
        print_json([part._asdict() for part in parts])
        return
    for part in parts:
        remark = f"  ({part.remark})" if part.remark else ""
        print_styled((f"{_mebibytes(part.bytes):>11}  {part.kind:<7}  {part.name}", ""), (remark, "dim"))
    print(summary)


def _print_result(arguments: Namespace, data: dict[str, int], text: str) -> None:
    if arguments.json:
        print_json(data)
    else:
        print(text)


def _mebibytes(size: int) -> str:
    return f"{size / 2**20:,.1f} MiB"

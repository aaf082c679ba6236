"""The knowledge base's commands, and the desktop bundle that serves it."""

from argparse import ArgumentParser
from pathlib import Path

from ...pipeline.workspace import whole_number
from .common import Commands, checked, flag


def _asking(parser: ArgumentParser) -> None:
    parser.add_argument("query", help="a question, or words to look for")
    parser.add_argument("--topk", type=checked(whole_number(1, 100)), metavar="N", help="how many results (5)")


def add_commands(command: Commands) -> None:
    from ...memory.knowledge import parse_chunk_overlap, parse_chunk_size

    group = command.group("knowledge", "keep and search documents and facts; needs no daemon and no repository")

    def add(name: str, meaning: str) -> ArgumentParser:
        added = group(name, f"knowledge:{name}", meaning)
        flag(added, "--json", "print JSON")
        return added

    ingest = add("ingest", "add or refresh files, folders or a text")
    ingest.add_argument("paths", nargs="*", metavar="PATH", help="a file or a folder; `-` reads standard input")
    ingest.add_argument("--text", help="ingest this text")
    ingest.add_argument("--source", metavar="LABEL", help="the source of --text or of standard input")
    ingest.add_argument("--chunk-size", type=checked(parse_chunk_size), metavar="N", help="in characters (512)")
    ingest.add_argument("--chunk-overlap", type=checked(parse_chunk_overlap), metavar="N", help="in characters (64)")
    _asking(add("search", "find passages in what was ingested"))
    add("delete", "erase a source's chunks").add_argument("source", help="a label, or the path of a file or folder")

    remember = add("remember", "keep a fact")
    remember.add_argument("text", help="the fact")
    remember.add_argument("--category", help="its category (general)")
    flag(remember, "--allow-sensitive", "save it even though it looks like a secret")
    recall = add("recall", "find facts")
    _asking(recall)
    recall.add_argument("--category", help="only facts in this category")
    forgotten = add("forget", "erase a fact, or a category of them").add_mutually_exclusive_group(required=True)
    forgotten.add_argument("memory_id", nargs="?", metavar="ID", help="the fact's id, as recall shows it")
    forgotten.add_argument("--category", help="every fact in this category")
    add("stats", "show the sources, the categories, the model and the settings")

    bundle = command("bundle", "bundle:bundle", "build the .mcpb bundle that desktop hosts install")
    bundle.add_argument("output", nargs="?", type=Path, help="the file or its folder (./vectr-VERSION.mcpb)")

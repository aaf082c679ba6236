"""A word shard is two Tantivy indexes: one of chunks and one of whole files."""

from pathlib import Path

import tantivy

# Every document has this tag. Its frequency counts deleted documents too, as BM25's own total does.
EVERY_DOCUMENT = "*"


def _schema(scored: list[str], matched: list[str]) -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", fast=True)
    builder.add_integer_field("file", indexed=True)
    for name in scored:
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    for name in matched:
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="basic")
    return builder.build()


SCHEMAS = {
    "chunks": _schema(["text", "names"], ["tags", "defines"]),
    "files": _schema(["text", "names", "path"], ["tags", "defines", "calls", "imports"]),
}


def opens(shard_folder: Path, part: str) -> bool:
    """Whether an index that exists has our schema. No checksum covers the file that holds it."""
    try:
        tantivy.Index(SCHEMAS[part], str(shard_folder / part)).config_reader("manual")
    except ValueError as error:
        return not any(words in str(error) for words in ("Schema error", "Data corrupted"))
    return True


def is_panic(error: BaseException) -> bool:
    """Rust's panic is no Exception, and its class cannot be imported."""
    return type(error).__name__ == "PanicException"

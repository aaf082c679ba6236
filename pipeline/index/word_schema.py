"""A word shard is two Tantivy indexes: one of chunks and one of whole files."""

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

"""What a shard's lexical index holds. It has two parts, each a Tantivy index: one of chunks and one of whole files."""

import tantivy

PARTS = ("chunks", "files")

# Every document has this tag. Its frequency counts deleted documents too, as BM25's own total does.
EVERY_DOCUMENT = "*"
MAY_BE_SOURCE = "role:source"


def _schema(matched: list[str], scored: list[str], phrased: list[str]) -> tantivy.Schema:
    """Text fields hold terms that are already split. `scored` ones keep frequencies, and `phrased` ones positions."""
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", fast=True)
    builder.add_integer_field("file", indexed=True)
    for names, option in ((phrased, "position"), (scored, "freq"), (matched, "basic")):
        for name in names:
            builder.add_text_field(name, tokenizer_name="whitespace", index_option=option)
    return builder.build()


SCHEMAS = {
    "chunks": _schema(matched=["tags", "defines"], scored=["names"], phrased=["text"]),
    "files": _schema(
        matched=["tags", "vocabulary", "defines", "calls", "extends", "imports"],
        scored=["text", "names", "path"],
        phrased=[],
    ),
}

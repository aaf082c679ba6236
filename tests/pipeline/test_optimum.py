"""These need the `export` extra."""

import json
import random
from pathlib import Path

import pytest
from support.processes import vectr
from vectr.pipeline.index import chunk_head, parse_file

pytestmark = pytest.mark.full

QUERIES = ["how are routes registered", "parse_http_header", "where is the config loaded from disk", "retry logic"]


def library_chunks(count):
    """Real code that every machine has: Python's own."""
    chunks = []
    for file in sorted(Path(json.__file__).parents[1].glob("[a-f]*.py")):
        text = file.read_text("utf-8")
        for chunk in parse_file(1, file.name, text)[0].chunks:
            chunks.append((file.name, chunk.symbol, text.split("\n")[chunk.first - 1 : chunk.last]))
    return random.Random(0).sample(chunks, count)


def test_our_graph_gives_the_vectors_of_the_float32_export(model, tmp_path):
    reference = model.export_reference(tmp_path / "float32")
    chunks = library_chunks(100)
    # Only texts longer than the local window show a wrong window or rotary base.
    longest = sorted(("\n".join(lines) for _, _, lines in chunks), key=len)[-8:]
    for tokens, texts in ((64, [chunk_head(*chunk) for chunk in chunks] + QUERIES), (512, longest)):
        ours, theirs = (model.load(tokens, graph=graph).embed(texts) for graph in (None, reference))
        assert (ours * theirs).sum(axis=1).min() >= 0.998


@pytest.mark.parametrize(
    "name", ["ibm-granite/granite-embedding-small-english-r2", "sentence-transformers/all-MiniLM-L6-v2"]
)
def test_indexing_and_searching_through_optimum(shop, hub, name):
    chosen = {"VECTR_EMBED_ROUTE": "optimum", "VECTR_EMBED_MODEL": name}
    status = json.loads(vectr("index", "--json", cwd=shop.root, env=chosen).stdout)
    assert status["fully_ready"] and status["vectors_computed"] == status["total_chunks"]
    reply = json.loads(vectr("search", "reimburse purchaser", "--json", cwd=shop.root, env=chosen).stdout)
    assert reply["results"][0]["symbol"] == "refund_invoice"

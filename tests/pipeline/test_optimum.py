"""These need the `export` extra."""

import json
import random
from pathlib import Path

import pytest
from support.processes import vectr
from vectr.pipeline.index import embedding_texts

pytestmark = pytest.mark.full

QUERIES = ["how are routes registered", "parse_http_header", "where is the config loaded from disk", "retry logic"]


def library_files():
    """Real code that every machine has: Python's own."""
    return {file.name: file.read_text("utf-8") for file in sorted(Path(json.__file__).parents[1].glob("[a-f]*.py"))}


def test_our_graph_gives_the_vectors_of_the_float32_export(model, tmp_path):
    reference = model.export_reference(tmp_path / "float32")
    files = library_files()
    heads = [head for name, text in files.items() for head in embedding_texts(name, text)]
    # Only texts longer than the local window show a wrong window or rotary base.
    longest = [text[len(text) // 2 :][:3_000] for text in sorted(files.values(), key=len)[-8:]]
    for tokens, texts in ((64, random.Random(0).sample(heads, 100) + QUERIES), (512, longest)):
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

"""What the first release built and embedded stays in use if it was right, and only then."""

import hashlib
import json
import os
import shutil

import pytest
from support.notes import LocalMemory, command
from support.tiny_model import CONFIG, POOLING, built, rope_parameters, write_tiny_model
from vectr.pipeline.embedding import EmbeddingModel
from vectr.pipeline.index import drop_other_models_vectors
from vectr.pipeline.state import cache_root

DEFAULT_FINGERPRINT = "317177fc06c4f748"


def first_release_fingerprint(source, recipe="mean"):
    digest = hashlib.sha256(f"builtin-1 {recipe}".encode())
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        digest.update(hashlib.sha256((source / name).read_bytes()).digest())
    return digest.hexdigest()[:16]


def rewrite_manifest(model, **changes):
    """A value of None leaves the field out."""
    fields = json.loads(model.manifest_file.read_text()) | changes
    model.manifest_file.write_text(json.dumps({key: value for key, value in fields.items() if value is not None}))


def as_first_release_wrote_it(model):
    rewrite_manifest(model, builder_version=None, is_corrected=None)


def link_unless_manifest(source, target):
    if source.endswith("manifest.json"):
        shutil.copy(source, target)
    else:
        os.symlink(source, target)


def test_the_default_model_keeps_its_fingerprint_and_is_not_built_again(built_models):
    # Linked, to spare copying the graph. Only the manifest is changed.
    shutil.copytree(built_models, cache_root() / "models", copy_function=link_unless_manifest)
    model = EmbeddingModel()
    assert model.fingerprint() == DEFAULT_FINGERPRINT
    as_first_release_wrote_it(model)
    assert model.check() and model.fingerprint() == DEFAULT_FINGERPRINT


@pytest.mark.parametrize(
    ("config", "files", "recipe"),
    [
        ({}, {}, "mean"),
        ({"hidden_activation": "gelu_python", "rope_parameters": rope_parameters(900, 30)}, {}, "mean"),
        ({}, {POOLING: {"pooling_mode_cls_token": True, "include_prompt": False}}, "cls"),
        ({}, {"config_sentence_transformers.json": {"prompts": {"query": "q ", "passage": "d "}}}, "meanq |d "),
        (
            {},
            {"sentence_bert_config.json": {"max_seq_length": 9}, "tokenizer_config.json": {"model_max_length": 5}},
            "mean",
        ),
    ],
)
def test_a_model_that_ran_right_keeps_its_fingerprint(tmp_path, config, files, recipe):
    source = write_tiny_model(tmp_path / "tiny", config, files)
    assert built(source).fingerprint() == first_release_fingerprint(source, recipe)


@pytest.mark.parametrize(
    ("config", "files"),
    [
        ({"hidden_activation": "silu"}, {}),
        ({"rope_parameters": rope_parameters(5, 30)}, {}),
        ({"layer_types": ["full_attention"] * 4}, {}),
        ({"sliding_window": 1}, {}),
        ({}, {"sentence_bert_config.json": {"do_lower_case": True}}),
        ({}, {"config_sentence_transformers.json": {"truncate_dim": 8}}),
        ({}, {"tokenizer_config.json": {"model_max_length": 5}}),
    ],
)
def test_a_model_that_ran_wrong_gets_another(tmp_path, config, files):
    source = write_tiny_model(tmp_path / "tiny", config, files)
    assert built(source).fingerprint() != first_release_fingerprint(source)


@pytest.fixture
def misbuilt(tmp_path, monkeypatch):
    """The chosen model: its config says SiLU, and its graph has GELU under the first release's fingerprint."""
    source = write_tiny_model(tmp_path / "tiny")
    model = built(source)
    (source / "config.json").write_text(json.dumps(CONFIG | {"hidden_activation": "silu"}))
    rewrite_manifest(model, fingerprint=first_release_fingerprint(source))
    monkeypatch.setenv("VECTR_EMBED_MODEL", str(source))
    return model


def upgrade(model):
    as_first_release_wrote_it(model)
    assert model.manifest() is None
    model.prepare()


def test_an_archive_from_a_wrong_graph_is_refused(misbuilt, shop, local, tmp_path):
    local.sync().embed()
    command(shop.root, "cache", "export", tmp_path / "wrong.vectors")
    as_first_release_wrote_it(misbuilt)
    assert "from another model" in command(shop.root, "cache", "import", tmp_path / "wrong.vectors", code=1)


def test_code_from_a_wrong_graph_is_embedded_again_and_not_taken_from_the_cache(misbuilt, shop, local):
    query = "SELECT vector FROM vectors"
    wrong = set(local.sync().embed().db.execute(query))
    upgrade(misbuilt)
    drop_other_models_vectors(local.catalog, local.index)
    right = set(local.embed().db.execute(query))
    assert right and not right & wrong


def test_notes_from_a_wrong_graph_are_embedded_again(misbuilt, repo):
    notes = LocalMemory(repo.root).with_model()
    notes.remember("a b c")
    assert notes.service.notes().memory.pending_vectors("notes") == 0
    upgrade(misbuilt)
    assert LocalMemory(repo.root).service.notes().memory.pending_vectors("notes") == 1

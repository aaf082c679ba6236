"""Every setting of a model that bears on its vectors is followed, or refused by name."""

import numpy as np
import onnx
import pytest
from support.tiny_model import POOLING, TEXTS, built, modules, rope_parameters, write_tiny_model
from vectr.pipeline.embedding import EmbeddingModel, ModelChoice
from vectr.pipeline.embedding.builder import optimum_export
from vectr.pipeline.errors import VectrError

GLOBAL, LOCAL = "full_attention", "sliding_attention"
ENCODER, MODEL, TOKENIZER = "sentence_bert_config.json", "config_sentence_transformers.json", "tokenizer_config.json"
WITHOUT_OLD_KEYS = dict.fromkeys(("global_rope_theta", "local_rope_theta", "global_attn_every_n_layers"), ...)
SAVED_BY_TRANSFORMERS_5 = WITHOUT_OLD_KEYS | {
    "rope_parameters": rope_parameters(900, 30),
    "layer_types": [GLOBAL, LOCAL, LOCAL, GLOBAL],
}


@pytest.fixture
def vectors(tmp_path):
    """Those of a tiny model with some changes."""

    def embed(name, texts=TEXTS, are_queries=False, **changes):
        return built(write_tiny_model(tmp_path / name, **changes)).load(512).embed(texts, are_queries)

    return embed


@pytest.fixture
def no_optimum(monkeypatch):
    monkeypatch.setattr(optimum_export, "is_installed", lambda: False)


def in_config(**values):
    return {"config": values}


def in_file(name, contents):
    return {"files": {name: contents}}


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        (in_config(hidden_activation="mish"), 'hidden_activation is "mish"'),
        (in_config(attention_bias=True), "attention_bias"),
        (in_config(mlp_bias=True), "mlp_bias"),
        (in_config(norm_bias=True), "norm_bias"),
        (in_config(is_causal=True), "is_causal"),
        (in_config(per_layer_config={"1": {"norm_eps": 1}}), "per_layer_config"),
        (in_config(head_dim=8), "head_dim"),
        (in_config(num_attention_heads=5), "num_attention_heads"),
        (in_config(partial_rotary_factor=0.5), "partial_rotary_factor"),
        (in_config(quantization_config={"bits": 4}), "quantization_config"),
        (in_config(auto_map={"AutoModel": "custom.Encoder"}), "auto_map"),
        (in_config(rope_scaling={"type": "linear", "factor": 2}), "rope_scaling.*linear"),
        (in_config(rope_parameters=rope_parameters(9, 9, rope_type="yarn")), "rope_parameters.*yarn"),
        (in_config(rope_parameters=rope_parameters(9, 9, partial_rotary_factor=0.5)), "partial_rotary_factor"),
        (in_config(rope_parameters=rope_parameters(9, None)), "rope_theta"),
        (in_config(rope_parameters={"rope_theta": 9}), "rope_parameters"),
        (in_config(layer_types=[GLOBAL, "chunked_attention", LOCAL, LOCAL]), "layer_types.*chunked"),
        (in_config(layer_types=[GLOBAL]), "layer_types"),
        (in_config(local_attention=-2), "local_attention"),
        (in_config(global_attn_every_n_layers=0), "global_attn_every_n_layers"),
        (in_config(norm_eps="small"), "norm_eps"),
        (in_config(pad_token_id=99), "pad_token_id"),
        (in_config(num_hidden_layers=3), r"holds layers\.3"),
        (in_config(intermediate_size=64), r"mlp\.Wi"),
        ({"weights": {"layers.1.attn.Wo.bias": np.ones(32, np.float32)}}, r"holds layers\.1\.attn\.Wo\.bias"),
        ({"weights": {"projection.weight": np.ones((8, 32), np.float32)}}, "holds projection"),
        ({"weights": {"final_norm.weight": ...}}, "lacks final_norm"),
        ({"weights": {"layers.0.attn.Wo.weight": np.ones((32, 32), np.int8)}}, "int8"),
        (in_file("modules.json", modules("Transformer", "Pooling", "Dense")), "Dense"),
        (in_file("modules.json", modules("Transformer", "Pooling", "LayerNorm")), "LayerNorm"),
        (in_file("modules.json", modules("Transformer", "WeightedLayerPooling", "Pooling")), "WeightedLayerPooling"),
        (in_file("modules.json", [{"type": "custom.Transformer"}]), "custom.Transformer"),
        (in_file("modules.json", modules("Transformer")), "no Pooling"),
        (in_file(POOLING, {"pooling_mode_weightedmean_tokens": True}), "weightedmean"),
        (in_file(POOLING, {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": True}), "cls_token.*mean"),
        (in_file(POOLING, {"pooling_mode": ["cls", "max"]}), "cls.*max"),
        ({"files": {POOLING: {"include_prompt": False}, MODEL: {"prompts": {"query": "q "}}}}, "include_prompt"),
        (in_file(MODEL, {"model_type": "SparseEncoder"}), "SparseEncoder"),
        (in_file(ENCODER, {"transformer_task": "fill-mask"}), "transformer_task"),
        (in_file(ENCODER, {"config_args": {"num_hidden_layers": 2}}), "num_hidden_layers"),
        (in_file(TOKENIZER, {"truncation_side": "left"}), "truncation_side"),
        (in_file(TOKENIZER, {"split_special_tokens": True}), "split_special_tokens"),
        (in_file("adapter_config.json", {}), "adapter"),
    ],
)
def test_what_is_not_implemented_is_refused_with_a_way_out(tmp_path, no_optimum, changes, named):
    source = write_tiny_model(tmp_path / "tiny", **changes)
    with pytest.raises(VectrError, match=f"cannot be run exactly: .*{named}.*VECTR_EMBED_URL"):
        built(source)
    assert EmbeddingModel(ModelChoice(str(source))).manifest() is None


@pytest.mark.parametrize("contents", [None, "[1]", "{"])
@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors", POOLING])
def test_a_missing_or_garbled_file_is_an_error_for_the_user(tmp_path, name, contents):
    source = write_tiny_model(tmp_path / "tiny")
    (source / name).unlink()
    if contents:
        (source / name).write_text(contents)
    with pytest.raises(VectrError, match=f"{name}|could not build"):
        built(source)


@pytest.mark.parametrize(("given", "returned"), [("input_ids", "logits"), ("task_id", "last_hidden_state")])
def test_a_ready_graph_that_is_no_plain_encoder_is_refused(tmp_path, given, returned):
    source = write_tiny_model(tmp_path / "tiny", {"model_type": "bert"})
    ends = [[onnx.helper.make_tensor_value_info(name, onnx.TensorProto.INT64, None)] for name in (given, returned)]
    graph = onnx.helper.make_graph([onnx.helper.make_node("Identity", [given], [returned])], "other", *ends)
    onnx.save(onnx.helper.make_model(graph), source / "model.onnx")
    with pytest.raises(VectrError, match=r"logits|task_id"):
        built(source)


@pytest.mark.parametrize(
    "changes",
    [
        {"config": SAVED_BY_TRANSFORMERS_5},
        in_config(norm_eps=..., hidden_activation=..., global_attn_every_n_layers=...),
        in_config(classifier_activation="silu", classifier_pooling="cls", attention_dropout=0.5, trained_by="us"),
        in_config(rope_scaling={"rope_type": "default"}, head_dim=16, attention_bias=False),
        {"weights": {"head.dense.weight": np.ones((32, 32), np.float32)}},
        in_file(POOLING, {"pooling_mode_mean_sqrt_len_tokens": True, "include_prompt": False}),
        in_file(ENCODER, {"transformer_task": "feature-extraction", "model_args": {"dtype": "float16"}}),
    ],
)
def test_another_way_to_say_the_same_gives_the_same_vectors(vectors, changes):
    assert np.array_equal(vectors("other", **changes), vectors("plain"))


def test_each_activation_gives_its_own_vectors(vectors):
    found = [vectors(name, config={"hidden_activation": name}) for name in ("gelu", "gelu_new", "silu", "relu")]
    assert len({each.tobytes() for each in found}) == 4


def test_the_pooling_is_read_from_where_the_modules_say(vectors):
    moved = modules("Transformer", "Pooling")
    moved[1]["path"] = "pool"
    found = vectors("moved", files={"modules.json": moved, "pool/config.json": {"pooling_mode": ["cls"]}})
    assert np.array_equal(found, vectors("usual", files={POOLING: {"pooling_mode_cls_token": True}}))


def test_texts_are_lowercased_if_the_model_asks(vectors):
    assert np.array_equal(
        vectors("lower", ["C A T"], files={ENCODER: {"do_lower_case": True}}), vectors("plain", ["c a t"])
    )


def test_texts_end_at_the_tokenizers_limit(vectors):
    found = vectors("short", ["c a t s u p"], files={TOKENIZER: {"model_max_length": 5}})
    assert np.array_equal(found, vectors("plain", ["c a t"]))


def test_vectors_are_cut_to_the_stated_width(vectors):
    start = vectors("plain")[:, :8]
    expected = start / np.linalg.norm(start, axis=1, keepdims=True)
    assert np.allclose(vectors("narrow", files={MODEL: {"truncate_dim": 8}}), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "query", "document"),
    [
        ({"prompts": {"query": "q ", "corpus": "d "}}, "q x", "d x"),
        ({"prompts": {"search": "s "}, "default_prompt_name": "search"}, "s x", "s x"),
    ],
)
def test_the_models_prompts_are_used(vectors, settings, query, document):
    for are_queries, expected in ((True, query), (False, document)):
        found = vectors("prompted", ["x"], are_queries, files={MODEL: settings})
        assert np.array_equal(found, vectors("plain", [expected]))


def test_the_graph_for_a_gpu_is_never_built_from_other_files(tmp_path):
    model = built(write_tiny_model(tmp_path / "tiny"))
    write_tiny_model(tmp_path / "tiny", {"hidden_activation": "relu"})
    assert model.prepare_unquantized() == model.graph


def reference_vectors(source, pooling, layer_types=None):
    """By transformers, one text at a time."""
    import torch
    from tokenizers import Tokenizer
    from transformers import AutoModel

    encoder = AutoModel.from_pretrained(source, attn_implementation="eager")
    for layer, kind in zip(encoder.layers, layer_types or [], strict=False):
        # transformers 4 knows only a period, in which layer 0 is global and layer 1 is local.
        attention = type(layer.attn)(encoder.config, 0 if kind == GLOBAL else 1)
        attention.load_state_dict(layer.attn.state_dict())
        layer.attn = attention
    tokenizer, rows = Tokenizer.from_file(str(source / "tokenizer.json")), []
    for text in TEXTS:
        with torch.no_grad():
            hidden = encoder(torch.tensor([tokenizer.encode(text).ids]))[0][0].numpy()
        rows.append({"cls": hidden[0], "lasttoken": hidden[-1], "max": hidden.max(0), "mean": hidden.mean(0)}[pooling])
    return np.stack(rows) / np.linalg.norm(rows, axis=1, keepdims=True)


def assert_matches(model, reference):
    exact = model.load(512, graph=model.prepare_unquantized()).embed(TEXTS)
    assert np.abs(exact - reference).max() < 1e-5
    assert (model.load(512).embed(TEXTS) * reference).sum(axis=1).min() > 0.98


@pytest.mark.full
@pytest.mark.parametrize(
    ("config", "pooling"),
    [
        *(({}, pooling) for pooling in ("cls", "mean", "max", "lasttoken")),
        *(
            ({"hidden_activation": name}, "mean")
            for name in ("gelu_python", "gelu_new", "gelu_fast", "gelu_pytorch_tanh", "silu", "swish", "relu")
        ),
        ({"norm_eps": 0.1}, "cls"),
        ({"layer_norm_eps": 0.1, "hidden_act": "relu", "position_embedding_type": "absolute"}, "cls"),
        ({"local_attention": 5}, "mean"),
        ({"local_rope_theta": None}, "mean"),
        ({"global_attn_every_n_layers": 1}, "mean"),
        ({"global_attn_every_n_layers": 2}, "cls"),
        ({"num_attention_heads": 4}, "mean"),
        (WITHOUT_OLD_KEYS | {"local_attention": ...}, "mean"),
    ],
    ids=str,
)
def test_each_variant_gives_the_vectors_of_transformers(tmp_path, config, pooling):
    source = write_tiny_model(tmp_path / "tiny", config, {POOLING: {"pooling_mode": pooling}})
    assert_matches(built(source), reference_vectors(source, pooling))


@pytest.mark.full
def test_the_keys_of_transformers_5_outrank_the_older_ones(tmp_path):
    layer_types = [LOCAL, GLOBAL, GLOBAL, LOCAL]
    newer = {"layer_types": layer_types, "rope_parameters": rope_parameters(50, 4_000), "sliding_window": 2}
    older = write_tiny_model(
        tmp_path / "older", {"global_rope_theta": 50, "local_rope_theta": 4_000, "local_attention": 4}
    )
    assert_matches(built(write_tiny_model(tmp_path / "newer", newer)), reference_vectors(older, "mean", layer_types))


@pytest.mark.full
def test_what_our_graph_lacks_is_left_to_optimum(tmp_path):
    source = write_tiny_model(tmp_path / "tiny", {"hidden_activation": "mish"})
    assert (built(source).load(512).embed(TEXTS) * reference_vectors(source, "mean")).sum(axis=1).min() > 0.98


@pytest.mark.full
def test_optimum_is_not_given_a_config_that_it_would_misread(tmp_path):
    with pytest.raises(VectrError, match=r"ignores rope_parameters.*Unset VECTR_EMBED_ROUTE"):
        built(write_tiny_model(tmp_path / "tiny", SAVED_BY_TRANSFORMERS_5), route="optimum")
    scaled = write_tiny_model(tmp_path / "scaled", {"rope_parameters": rope_parameters(9, 9, rope_type="yarn")})
    with pytest.raises(VectrError, match=r"yarn.*VECTR_EMBED_URL"):
        built(scaled)

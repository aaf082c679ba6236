"""A ModernBERT of a few thousand random weights, in a folder as sentence-transformers saves one."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from vectr.pipeline.embedding import EmbeddingModel, ModelChoice

_WORDS = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", *"abcdefghijklmnopqrstuvwxyz"]
_HIDDEN, _INNER, _LAYERS = 32, 48, 4
CONFIG = {
    "model_type": "modernbert",
    "vocab_size": len(_WORDS),
    "hidden_size": _HIDDEN,
    "intermediate_size": _INNER,
    "num_hidden_layers": _LAYERS,
    "num_attention_heads": 2,
    "hidden_activation": "gelu",
    "norm_eps": 1e-5,
    "local_attention": 8,
    "global_attn_every_n_layers": 3,
    "global_rope_theta": 900.0,
    "local_rope_theta": 30.0,
    "pad_token_id": 0,
}
# Each letter is a token. The longer texts reach well beyond the local window.
TEXTS = [" ".join(word) for word in ("cat", "thequickbrownfoxjumpsoverthelazydog", "sphinxofblackquartz" * 5)]
POOLING = "1_Pooling/config.json"


def modules(*kinds):
    """The contents of a modules.json."""
    return [
        {"path": f"{position}_{kind}" if position else "", "type": f"sentence_transformers.models.{kind}"}
        for position, kind in enumerate(kinds)
    ]


def rope_parameters(full, sliding, **more):
    """The bases as transformers 5 saves them."""
    thetas = {"full_attention": full, "sliding_attention": sliding}
    return {kind: {"rope_type": "default", "rope_theta": theta} | more for kind, theta in thetas.items()}


def write_tiny_model(folder, config=None, files=None, weights=None):
    """Each argument adds to the plain model or replaces a part of it. A value of `...` leaves that part out."""
    plain_files = {
        "config.json": _changed(CONFIG, config),
        "modules.json": modules("Transformer", "Pooling", "Normalize"),
        POOLING: {"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True},
    }
    for name, contents in _changed(plain_files, files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(contents))
    save_file(_changed(_weights(), weights), folder / "model.safetensors")
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(_WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", None, [("[CLS]", 1), ("[SEP]", 2)])
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def built(source, **choices):
    model = EmbeddingModel(ModelChoice(str(source), **choices))
    model.prepare()
    return model


def _changed(plain, changes):
    return {key: value for key, value in (plain | (changes or {})).items() if value is not ...}


def _weights():
    matrices = {"embeddings.tok_embeddings": (len(_WORDS), _HIDDEN)}
    norms = ["embeddings.norm", "final_norm"]
    for layer in range(_LAYERS):
        matrices[f"layers.{layer}.attn.Wqkv"] = 3 * _HIDDEN, _HIDDEN
        matrices[f"layers.{layer}.attn.Wo"] = _HIDDEN, _HIDDEN
        matrices[f"layers.{layer}.mlp.Wi"] = 2 * _INNER, _HIDDEN
        matrices[f"layers.{layer}.mlp.Wo"] = _HIDDEN, _INNER
        norms.append(f"layers.{layer}.mlp_norm")
        if layer:
            norms.append(f"layers.{layer}.attn_norm")
    chance = np.random.RandomState(0)
    # Large enough for every setting to show in the vectors, and exact in the float16 of the token table.
    values = {name: chance.randint(-64, 65, shape) / 192 for name, shape in matrices.items()}
    values |= {name: chance.randint(32, 97, _HIDDEN) / 64 for name in norms}
    return {f"{name}.weight": array.astype(np.float16).astype(np.float32) for name, array in values.items()}

"""The multilingual granite, which differs from the default model in its activation, bases and tokenizer."""

import inspect
import json.decoder
import textwrap

import pytest
from support.notes import LocalMemory
from vectr.pipeline.embedding import EmbeddingModel, ModelChoice

pytestmark = pytest.mark.full

NAME = "ibm-granite/granite-embedding-97m-multilingual-r2"
# A note, and a question that it answers in another language.
NOTES = {
    "Kunden erhalten ihr Geld innerhalb einer Woche zurück.": "how long does a refund take",
    "Les mots de passe sont hachés avec bcrypt avant d'être stockés.": "¿cómo se guardan las contraseñas?",
    "数据库每天凌晨三点自动备份。": "when is the database backed up",
    "画像はアップロード時に幅800ピクセルに縮小されます。": "Auf welche Breite werden Bilder verkleinert?",
    "Письма отправляются через очередь, а не напрямую.": "comment les e-mails sont-ils envoyés",
    "يتم نشر الإصدارات الجديدة يوم الثلاثاء فقط.": "on which day do we release new versions",
    "लॉग फ़ाइलें तीस दिनों के बाद हटा दी जाती हैं।": "how long are log files kept",
}
CODE = [inspect.getsource(each) for each in (textwrap.dedent, textwrap.TextWrapper, json.decoder.JSONObject)]
# Only texts longer than the local window show a wrong window or rotary base.
LONG = [" ".join(NOTES) * 2, " ".join([*NOTES.values(), *NOTES]) * 5]


@pytest.fixture
def multilingual():
    model = EmbeddingModel(ModelChoice(NAME))
    model.prepare()
    return model


def test_our_graph_gives_the_vectors_of_transformers(multilingual):
    import torch
    from transformers import AutoModel, AutoTokenizer

    texts = [*NOTES, *NOTES.values(), *CODE, *LONG, "parse_http_header"]
    tokenizer, encoder = AutoTokenizer.from_pretrained(NAME), AutoModel.from_pretrained(NAME).float()
    for tokens in (64, 512):
        with torch.no_grad():
            inputs = [tokenizer(text, truncation=True, max_length=tokens, return_tensors="pt") for text in texts]
            pooled = torch.cat([encoder(**each)[0][:, 0] for each in inputs])
        reference = torch.nn.functional.normalize(pooled).numpy()
        exact = multilingual.load(tokens, graph=multilingual.prepare_unquantized()).embed(texts)
        cosines = (multilingual.load(tokens).embed(texts) * reference).sum(axis=1)
        print(f"{tokens} tokens: lowest cosine {cosines.min():.5f}, mean {cosines.mean():.5f}")
        assert (exact * reference).sum(axis=1).min() >= 0.99999
        assert cosines.min() >= 0.995


def test_once_calibrated_it_recalls_across_languages_and_admits_having_nothing(multilingual, repo, monkeypatch):
    monkeypatch.setenv("VECTR_EMBED_MODEL", NAME)
    notes = LocalMemory(repo.root).with_model()
    ids = [notes.remember(note) for note in NOTES]
    assert [notes.recalled(question)[:1] for question in NOTES.values()] == [[each] for each in ids]
    assert notes.recalled("which volcano is the tallest on Mars") == []

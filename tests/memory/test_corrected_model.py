import json

from support.notes import Notes
from support.tiny_model import built, write_tiny_model
from vectr.memory.records import Records, import_lines


def test_exported_vectors_of_a_model_that_once_ran_wrong_are_made_again(repo, tmp_path, monkeypatch):
    model = built(write_tiny_model(tmp_path / "tiny", {"hidden_activation": "silu"}))
    monkeypatch.setenv("VECTR_EMBED_MODEL", model.name)
    records = Records(Notes(repo.root).with_model().service.user_memory)
    line = {"id": 1, "text": "a b c", "metadata": {"_embed_model": model.name}, "vector": [1] * 32}
    assert import_lines(records, json.dumps(line), reembeds=False, overwrites=False) == (1, 0)
    assert records.vectors_owed() == 1

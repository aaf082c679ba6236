"""Stored terms stay searchable: the analyzer changes only with its version, and a new version rebuilds them."""

import gzip
from pathlib import Path

import pytest
from support.notes import LocalMemory, command
from vectr.memory.store import analyze, analyzer
from vectr.memory.store.migrations import stored_analyzer_version

# If one of these fails, users' stored terms no longer match their queries. Raise analyzer.VERSION, then update both.
PINNED_VERSION = 2
PINNED_TERMS = {
    "Running the tests, he flies; generously agreed": "run the test he fli generous agre",
    "added evening university organization paste emergency skis": "add evening universiti organiz paste emergenc ski",
    "parseHTTPHeader user_ids": "parsehttpheader pars http header user_ids user id",
    "__init__ URLs sha256 MAX_RETRIES": "init url sha256 sha 256 max_retries max retri",
    "src/api.py:12 --dry-run v1.2.3 don't": "src api py 12 dri run v1 v 1 2 3 don t",
    "Größe café cafe\u0301 naïveBayes": "gross cafe cafe naivebayes naiv bay",
    "Łódź Việt Ελλάδα йод がっこう": "lodz viet ελλαδα йод が っ こ う がっ っこ こう",
    "ＦＵＬＬ ﬁle Ошибки “quoted”—text": "full file ошибки quot text",
    "数据库 cache缓存": "数 据 库 数据 据库 cach 缓 存 缓存",
    "テスト 한국어 ไทย": "テ ス ト テス スト 한 국 어 한국 국어 ไ ท ย ไท ทย",
    f"{'a' * 80} {'b' * 81} \ud800 🙂": "a" * 80,
}


def test_the_analyzer_gives_the_terms_of_its_version():
    assert analyzer.VERSION == PINNED_VERSION
    assert {text: " ".join(analyze(text)) for text in PINNED_TERMS} == PINNED_TERMS


@pytest.fixture
def upgrade(monkeypatch):
    """Call it to switch to a later analyzer, whose terms differ in spelling and in number."""

    def later(text):
        return [f"{term}2" for term in analyze(text) if term != "the"]

    def switch():
        monkeypatch.setattr(analyzer, "VERSION", analyzer.VERSION + 1)
        monkeypatch.setattr(analyzer, "analyze", later)
        monkeypatch.setattr("vectr.memory.recall.lexical.analyze", later)

    return switch


def version_and_length(notes):
    with notes.service.notes().reading() as transaction:
        return stored_analyzer_version(transaction.stored.db), transaction.items.total("length")


@pytest.mark.parametrize("key", ["", "secret"], ids=["plain", "encrypted"])
def test_a_new_version_rebuilds_the_terms_of_a_store_and_a_restored_backup(repo, tmp_path, monkeypatch, upgrade, key):
    monkeypatch.setenv("VECTR_ENCRYPT_KEY", key)
    before = LocalMemory(repo.root)
    before.remember("The zanzibar ritual", title="quokka")
    stored = before.stored()
    command(repo.root, "memory", "backup", tmp_path / "backup")
    assert version_and_length(before) == (PINNED_VERSION, 4)

    upgrade()
    after = LocalMemory(repo.root)
    assert (after.recalled("zanzibar"), after.recalled("quokka"), after.stored()) == ([1], [1], stored)
    assert version_and_length(after) == (PINNED_VERSION + 1, 3)

    command(repo.root, "memory", "restore", tmp_path / "backup")
    assert after.recalled("zanzibar") == [1]
    assert version_and_length(after) == (PINNED_VERSION + 1, 3)


def test_terms_of_a_later_version_are_refused_and_left_alone(notes, repo, monkeypatch, upgrade):
    upgrade()
    notes.remember("The zanzibar ritual")
    monkeypatch.setattr(analyzer, "VERSION", PINNED_VERSION)
    assert "newer Vectr" in command(repo.root, "remember", "More", code=1)
    monkeypatch.setattr(analyzer, "VERSION", PINNED_VERSION + 1)
    assert notes.recalled("zanzibar") == [1]


def test_a_store_of_the_first_release_gets_todays_terms(notes):
    sample = gzip.decompress(Path(__file__).with_name("format-1.sqlite.gz").read_bytes())
    (notes.service.repository.claim_store() / "memory.sqlite").write_bytes(sample)
    assert notes.recalled("parseHTTPHeader") == [1]
    with notes.service.notes().reading() as transaction:
        assert dict(transaction.stored.db.execute("SELECT * FROM counters"))["analyzer version"] == PINNED_VERSION

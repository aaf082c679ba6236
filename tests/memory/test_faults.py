import pytest

from benchmarks import kills


@pytest.mark.full
def test_no_acknowledged_note_is_lost_or_misplaced_and_search_answers_throughout(tmp_path, monkeypatch):
    monkeypatch.setattr(kills, "HOME", tmp_path)
    rows = list(kills.fault_rows(60, seed=1))
    assert [row for row in rows if row.holds is False] == []
    assert rows[0].measure.endswith("over 60 faults")

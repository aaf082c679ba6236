import random
import tracemalloc

from vectr.pipeline.search import GrepPage, GrepPattern, Searcher


def grep(view, literal, limit):
    searcher = Searcher(view)
    return searcher.grep(GrepPattern(literal), searcher.scope(None, []), GrepPage(0, limit))


def test_exact_search_keeps_nothing_for_the_lines_that_it_only_counts(repo, local):
    lines = 20_000
    repo.write("many.txt", "e\n" * lines)
    with local.sync().replica.view() as view:
        tracemalloc.start()
        found = grep(view, "e", 10)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert (found.lines, len(found.listed)) == (lines, 10)
    assert peak < 8 * len("e\n" * lines)


def test_long_occurrences_that_overlap_are_all_counted_and_listed_in_pages(repo, local):
    repo.write("many.txt", "e\n" * 150_000)
    reply = local.sync().call("search", query="e\n" * 100_000, exact=True)
    assert reply["exact"]["lines"] == 50_001
    assert 0 < reply["exact"]["next_offset"] == len(reply["results"]) < 100


def test_occurrences_of_several_lines_are_those_that_a_plain_scan_finds(repo, local):
    chooser = random.Random(3)
    text = "".join(chooser.choice(["a\n", "a\nb\n", "aa\n", "ab", "\n"]) * chooser.randint(1, 6) for _ in range(150))
    repo.write("runs.txt", text)
    with local.sync().replica.view() as view:
        for _ in range(100):
            at = chooser.randrange(len(text) - 20)
            literal = text[at : at + chooser.randint(1, 14)].strip("\n") or "a"
            starts = [start for start in range(len(text)) if text.startswith(literal, start)]
            expected = sorted({text.count("\n", 0, start) + 1 for start in starts})
            assert [each.first for each in grep(view, literal, 10_000).listed] == expected

"""The vocabulary rules out no file that holds a text."""

import random
import re

from vectr.pipeline.index import with_pieces, word_pieces

PARTS = ["dev", "Get", "DRV", "a", "x1", "9", "_", "_", "_", "__", "long" * 12]


def test_every_piece_of_every_word_leads_to_its_file(repo, local):
    chooser = random.Random(0)
    texts = {}
    for number in range(30):
        words = ["".join(chooser.choices(PARTS, k=chooser.randint(1, 7))) for _ in range(8)]
        separator = chooser.choice([" ", ".", "\n", "é"])
        texts[f"{number}.{chooser.choice(['txt', 'c', 'csv'])}"] = separator.join(words)
    for path, text in texts.items():
        repo.write(path, text)
    ruled_out = 0
    with local.sync().replica.view() as view:
        for path, text in texts.items():
            file = view.catalog.files.at(path).id
            for word in re.findall(r"\w+", text, re.ASCII):
                cuts = [sorted(chooser.choices(range(len(word) + 1), k=2)) for _ in range(3)]
                for start, end in [(0, len(word)), (0, cuts[0][1]), (cuts[0][0], len(word)), *cuts]:
                    if query := with_pieces(word_pieces(word[start:end], start == 0, end == len(word))):
                        found = view.file_shards[0].matching(query)
                        assert file in found, (path, word, start, end)
                        ruled_out += len(found) < len(texts) / 2
    assert ruled_out > 200

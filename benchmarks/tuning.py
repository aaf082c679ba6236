"""Fitting the ranking's weights, and scoring them leave-one-corpus-out.

Every signal that candidates carry gets a weight, so a new one needs no change here.
"""

import argparse
import dataclasses
import pickle
import statistics
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
from vectr.pipeline.search import Candidate, Kind, Published, Query, Scope, gather, path_factor, rank, understand

from .corpora import EVALUATION, HOME, labelled_corpora
from .in_process import indexed
from .ranking import NO_LABELS, STATES, TARGETS, described, ndcg
from .table import Row

# The fit starts from these untuned weights and is pulled back to them. Starting from the shipped
# ones would leak the held-out corpus into its own score.
_START = {"words": 1, "names": 0.3, "file_text": 0.6, "file_names": 0.3, "file_path": 0.4, "defines": 1.5, "meaning": 2}
# Labels name only files, so they undervalue what picks the right chunk, and they have no
# query for a pasted message or a file's name.
_FLOORS = {
    Kind.NAME: {
        "words": 0.5,
        "names": 0.1,
        "meaning": 0.5,
        "file_named": 0.5,
        "file_path": 0.2,
        "literal": 1,
        "defines": 2.5,
    },
    Kind.PROSE: {"words": 0.5, "names": 0.1, "meaning": 0.8, "literal": 1, "defines": 0.3},
}
# These ignore the query, so they may break ties but must not lift a use over a definition.
_CEILINGS = {"file_size": 1, "file_shallow": 0.8, "file_central": 0.8}
_SHARPNESS = 3
_PULL = 0.005
_RIVAL_FILES = 25
_DUMP = HOME / "signals.pickle"

Weights = dict[str, float]


@dataclasses.dataclass
class Example:
    corpus: str
    has_vectors: bool
    query: Query
    relevant: list[str]
    candidates: list[Candidate]
    signals: list[str] = dataclasses.field(default_factory=list)

    @cached_property
    def _table(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each candidate: its signals times its path's factor, its file, and whether that is relevant."""
        files = [each.file for each in self.candidates]
        factors = [path_factor(file.path, self.query.asks_for_tests, self.query.asks_for_examples) for file in files]
        values = np.array([[each.signals.get(name, 0) for name in self.signals] for each in self.candidates])
        is_relevant = [file.path in self.relevant for file in files]
        return values * np.array(factors)[:, None], np.array([file.id for file in files]), np.array(is_relevant)

    def rivals(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The signals of the best chunk of each of the best files, and which of those are relevant."""
        values, files, is_relevant = self._table
        order = np.argsort(-(values @ weights))
        best = order[np.sort(np.unique(files[order], return_index=True)[1])][:_RIVAL_FILES]
        return values[best], is_relevant[best]

    def score(self, weights: Weights) -> float:
        return ndcg([each.candidate.file.path for each in rank(self.candidates, self.query, weights)], self.relevant)


def collect(folder: Path) -> list[Example]:
    examples = []
    for corpus, queries in labelled_corpora(folder).items():
        with indexed(corpus.fetch().resolve()) as view:
            for has_vectors, state in ((False, dataclasses.replace(view, vectors=None)), (True, view)):
                for labelled in queries:
                    query = understand(labelled["query"])
                    candidates = gather(state, Published(view.db), query, Scope()).candidates
                    examples.append(Example(corpus.name, has_vectors, query, labelled["relevant"], candidates))
    for has_vectors in STATES:
        ours = [each for each in examples if each.has_vectors == has_vectors]
        names = sorted({name for each in ours for candidate in each.candidates for name in candidate.signals})
        for each in ours:
            each.signals = names
    return examples


def fit(examples: list[Example], kind: Kind, without: Collection[str] = ()) -> Weights:
    """Descends a softmax loss over files, which is smooth where NDCG has steps that a search would overfit."""
    names = examples[0].signals
    examples = [each for each in examples if each.query.kind == kind and each.candidates]
    is_used = np.array([name not in without for name in names])
    floors = np.array([_FLOORS[kind].get(name, 0) for name in names]) * is_used
    ceilings = np.array([_CEILINGS.get(name, np.inf) for name in names])
    weights = start = np.maximum(floors, [_START.get(name, 0) for name in names]) * is_used
    for _ in range(2):  # Which chunk is a file's best depends on the weights.
        values = np.zeros((len(examples), _RIVAL_FILES, len(names)))
        wanted, padding = np.zeros(values.shape[:2]), np.full(values.shape[:2], -np.inf)
        for row, example in enumerate(examples):
            signals, is_relevant = example.rivals(weights)
            values[row, : len(signals)], padding[row, : len(signals)] = signals, 0
            wanted[row, : len(signals)] = is_relevant / max(1, is_relevant.sum())
        for _ in range(120):
            odds = np.exp(_SHARPNESS * values @ weights + padding)
            errors = odds / odds.sum(1, keepdims=True) * wanted.sum(1, keepdims=True) - wanted
            slope = _SHARPNESS * np.tensordot(errors, values, 2) / max(1, len(examples)) + _PULL * (weights - start)
            weights = np.clip(weights - slope / 2, floors, ceilings) * is_used
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True) if weight >= 0.005}


def held_out(examples: list[Example], has_vectors: bool, without: Collection[str] = ()) -> dict[str, float]:
    """Each corpus's score under weights that were fitted to the others."""
    ours = [each for each in examples if each.has_vectors == has_vectors]
    scores = {}
    for corpus in dict.fromkeys(each.corpus for each in ours):
        weights = {kind: fit([each for each in ours if each.corpus != corpus], kind, without) for kind in Kind}
        scores[corpus] = statistics.mean(each.score(weights[each.query.kind]) for each in ours if each.corpus == corpus)
    return scores


def rows(folder: Path = EVALUATION) -> Iterator[Row]:
    if not folder.exists():
        yield Row("NDCG@10, leave-one-corpus-out", "", NO_LABELS)
        return
    examples = collect(folder)
    for has_vectors, target in TARGETS.items():
        scores = held_out(examples, has_vectors)
        measure = f"NDCG@10 {STATES[has_vectors]}, leave-one-corpus-out"
        yield Row(measure, f"≥ {target}", described(scores), statistics.mean(scores.values()) >= target)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tuning", description=__doc__)
    parser.add_argument("--without", nargs="+", default=[], metavar="SIGNAL", help="also score with each one left out")
    parser.add_argument("--reuse", action="store_true", help="take the signals that the last run gathered")
    parser.add_argument("--labels", type=Path, default=EVALUATION, help="the folder with the corpora and queries")
    arguments = parser.parse_args()
    if not (arguments.reuse and _DUMP.exists()):
        _DUMP.write_bytes(pickle.dumps(collect(arguments.labels)))
    examples: list[Example] = pickle.loads(_DUMP.read_bytes())
    if unknown := set(arguments.without).difference(*(each.signals for each in examples)):
        parser.error(f"--without: no candidate has {', '.join(sorted(unknown))}")
    for has_vectors, state in STATES.items():
        scores = held_out(examples, has_vectors)
        print(f"Held out, {state}: {described(scores)}")
        ours = [each for each in examples if each.has_vectors == has_vectors]
        for signal in [name for name in arguments.without if name in ours[0].signals]:
            gains = [scores[name] - score for name, score in held_out(examples, has_vectors, [signal]).items()]
            helped, hurt = sum(gain > 0.002 for gain in gains), sum(gain < -0.002 for gain in gains)
            print(f"  {signal} adds {statistics.mean(gains):+.3f}: it helps {helped} corpora and hurts {hurt}")
        for kind in Kind:
            print(f"    (Kind.{kind.name}, {has_vectors}): {fit(ours, kind)},")


if __name__ == "__main__":
    main()

"""Fit the ranking's weights, and score search on each corpus with weights that were fitted to the others.

Every signal that candidates carry gets a weight, so a new one needs no change here.
"""

import argparse
import dataclasses
import math
import os
import pickle
import statistics
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize, special
from vectr.pipeline.index import View
from vectr.pipeline.search import WEIGHTS, Candidate, QueryKind, Searcher, SearchQuery, role_factors

from .corpora import HOME, LABELS, LabelledCorpora, LabelledQuery, labelled_corpora, one_workspace
from .daemon import indexed
from .ranking import STATES, TOP_K, describe_scores, ndcg, score_row
from .results import Row

# The constants of the fit were chosen with all the corpora in view, so holding one out does not test them.

# The fit starts from these weights and is pulled back to them. The shipped ones would leak the held-out corpus.
_PRIOR = {"words": 1, "names": 0.3, "file_text": 0.6, "file_names": 0.3, "file_path": 0.4, "defines": 1.5, "meaning": 2}
_PULL_TO_PRIOR = 0.005
# Labels name only files, so they undervalue what picks the right chunk, and they have no
# query for a pasted message or a file's name.
_LOWER_BOUNDS = {
    QueryKind.NAME: {
        "words": 0.5,
        "names": 0.1,
        "meaning": 0.5,
        "file_named": 0.5,
        "file_path": 0.2,
        "literal": 1,
        "defines": 2.5,
    },
    QueryKind.PROSE: {"words": 0.5, "names": 0.1, "meaning": 0.8, "literal": 1, "defines": 0.3},
}
# These ignore the query, so they may break ties but must not lift a use over a definition.
_UPPER_BOUNDS = {"file_size": 1, "file_shallow": 0.8, "file_central": 0.8}
_SOFTMAX_SCALE = 3
_FILES_PER_QUERY = 25

_SAVED_EXAMPLES = HOME / "examples.pickle"

# As the product's WEIGHTS: by the kind of query and whether there are vectors, then by signal.
WeightTable = dict[tuple[QueryKind, bool], dict[str, float]]


class Example(NamedTuple):
    """A labelled query with the candidates that search gathers for it. No weight affects which those are."""

    labelled: LabelledQuery
    has_vectors: bool
    query: SearchQuery
    candidates: list[Candidate]


def searchers(view: View) -> dict[bool, Searcher]:
    """Search as it is before any vector exists, and with all of them."""
    return {False: Searcher(dataclasses.replace(view, vectors=None)), True: Searcher(view)}


def collect_examples(corpora: LabelledCorpora) -> list[Example]:
    examples = []
    for corpus, queries in corpora.items():
        with indexed(corpus.fetch()) as view:
            for has_vectors, searcher in searchers(view).items():
                for labelled in queries:
                    results = searcher.search(labelled.text, TOP_K)
                    examples.append(Example(labelled, has_vectors, results.query, results.candidates))
    return examples


# Fitting


def fit_table(examples: list[Example], without: Collection[str] = (), bounded: bool = True) -> WeightTable:
    """Fit every set of weights, leaving out the signals in `without`. Unless `bounded`, a weight need only be ≥ 0."""
    table = dict(WEIGHTS)  # `reports.py` fits those for long queries.
    for has_vectors in STATES:
        in_state = [each for each in examples if each.has_vectors == has_vectors and each.candidates]
        signals = sorted(_signals_in(in_state).difference(without))
        for kind in _LOWER_BOUNDS:
            bounds = [_bounds(kind, signal) if bounded else (0, np.inf) for signal in signals]
            of_kind = [each for each in in_state if each.query.kind == kind]
            table[kind, has_vectors] = _fit(of_kind, signals, bounds)
    return table


def _signals_in(examples: list[Example]) -> set[str]:
    return {signal for example in examples for candidate in example.candidates for signal in candidate.signals}


def _bounds(kind: QueryKind, signal: str) -> tuple[float, float]:
    return _LOWER_BOUNDS[kind].get(signal, 0), _UPPER_BOUNDS.get(signal, np.inf)


def _fit(examples: list[Example], signals: list[str], bounds: list[tuple[float, float]]) -> dict[str, float]:
    """Minimise a softmax loss over files, which is smooth where NDCG has steps that a search would overfit."""
    prior = np.array([max(_PRIOR.get(signal, 0), lower) for signal, (lower, _) in zip(signals, bounds, strict=True)])
    matrices = [_CandidateMatrix(example, signals) for example in examples]
    weights = prior
    for _ in range(2):  # Which chunk is a file's best depends on the weights.
        best_files = [matrix.best_files(weights) for matrix in matrices]
        weights = optimize.minimize(_loss, weights, args=(best_files, prior), jac=True, bounds=bounds).x
    rounded = {signal: round(float(weight), 2) for signal, weight in zip(signals, weights, strict=True)}
    return {signal: weight for signal, weight in rounded.items() if weight}


class _CandidateMatrix:
    """An example's candidates, one a row: their signals times their path's factor."""

    def __init__(self, example: Example, signals: list[str]) -> None:
        paths = [candidate.file.path for candidate in example.candidates]
        factors = np.array([math.prod(role_factors(each, example.query).values()) for each in example.candidates])
        values = np.array([[each.signals.get(signal, 0) for signal in signals] for each in example.candidates])
        self._values = values * factors[:, np.newaxis]
        self._files = np.array([candidate.file.id for candidate in example.candidates])
        self._is_relevant = np.isin(paths, example.labelled.relevant)

    def best_files(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The row of the best chunk of each of the best files, and which of those files are relevant."""
        order = np.argsort(-(self._values @ weights))
        _, first_of_each_file = np.unique(self._files[order], return_index=True)
        best = order[np.sort(first_of_each_file)][:_FILES_PER_QUERY]
        return self._values[best], self._is_relevant[best]


def _loss(
    weights: np.ndarray, best_files: list[tuple[np.ndarray, np.ndarray]], prior: np.ndarray
) -> tuple[float, np.ndarray]:
    """The mean cross-entropy of the relevant files plus a ridge towards the prior, and its gradient."""
    loss = _PULL_TO_PRIOR / 2 * np.sum((weights - prior) ** 2)
    gradient = _PULL_TO_PRIOR * (weights - prior)
    for values, is_relevant in best_files:
        if is_relevant.any():
            wanted = is_relevant / is_relevant.sum()
            log_probabilities = special.log_softmax(_SOFTMAX_SCALE * values @ weights)
            loss -= wanted @ log_probabilities / len(best_files)
            gradient += _SOFTMAX_SCALE * (np.exp(log_probabilities) - wanted) @ values / len(best_files)
    return loss, gradient


def held_out_tables(
    examples: list[Example], without: Collection[str] = (), bounded: bool = True
) -> dict[str, WeightTable]:
    """For each corpus, the weights that are fitted to all the others."""
    tables = {}
    for corpus in {example.labelled.corpus for example in examples}:
        others = [example for example in examples if example.labelled.corpus != corpus]
        tables[corpus] = fit_table(others, without, bounded)
    return tables


# Scoring


def score_corpora(corpora: LabelledCorpora, tables: dict[str, WeightTable]) -> dict[bool, dict[str, float]]:
    """NDCG@10 of the product's search on each corpus alone, with its own table. It is by whether there are vectors."""
    scores: dict[bool, dict[str, float]] = {has_vectors: {} for has_vectors in STATES}
    for corpus, queries in corpora.items():
        with indexed(corpus.fetch()) as view:
            for has_vectors, searcher in searchers(view).items():
                scores[has_vectors][corpus.name] = _mean_ndcg(searcher, queries, tables[corpus.name])
    return scores


def _mean_ndcg(
    searcher: Searcher, queries: list[LabelledQuery], table: WeightTable, folder: str = ".", scoped: bool = False
) -> float:
    """Score the queries of the corpus that is in this `folder` of the workspace. `scoped` searches only there."""
    scope = searcher.scope(None, [f"./{folder}"] if scoped else [])
    scores = []
    for query in queries:
        hits = searcher.search(query.text, TOP_K, scope, weights=table).hits
        files = [Path(os.path.relpath(hit.file.path, folder)).as_posix() for hit in hits]
        scores.append(ndcg(files, query.relevant))
    return statistics.mean(scores)


def held_out_rows(corpora: LabelledCorpora) -> Iterator[Row]:
    examples = collect_examples(corpora)
    for has_vectors, scores in score_corpora(corpora, held_out_tables(examples)).items():
        yield score_row(f"NDCG@10 {STATES[has_vectors]}, held out", scores, has_vectors)
    for has_vectors, scores in score_corpora(corpora, held_out_tables(examples, bounded=False)).items():
        yield Row(f"NDCG@10 {STATES[has_vectors]}, held out, fitted without the bounds", "", describe_scores(scores))
    is_on_bound = [
        weight in _bounds(kind, signal)
        for (kind, _), weights in WEIGHTS.items()
        if kind in _LOWER_BOUNDS
        for signal, weight in weights.items()
    ]
    yield Row("shipped weights that sit on a bound", "", f"{sum(is_on_bound)} of {len(is_on_bound)}")


def one_workspace_rows(corpora: LabelledCorpora, with_vectors: bool) -> Iterator[Row]:
    """The same queries, with every corpus and Django in one index."""
    tables_by_name = {
        "held out": held_out_tables(collect_examples(corpora)),
        "shipped weights": {corpus.name: WEIGHTS for corpus in corpora},
    }
    with one_workspace(corpora) as root, indexed(root, with_vectors) as view:
        for has_vectors, searcher in searchers(view).items():
            if has_vectors and not with_vectors:
                continue
            for name, tables in tables_by_name.items():
                for scoped, how in ((False, "without `path`"), (True, "with `path`")):
                    scores = {
                        corpus.name: _mean_ndcg(searcher, queries, tables[corpus.name], corpus.name, scoped)
                        for corpus, queries in corpora.items()
                    }
                    measure = f"NDCG@10 in one workspace with Django, {STATES[has_vectors]}, {name}, {how}"
                    yield Row(measure, "", describe_scores(scores))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tuning", description=__doc__)
    parser.add_argument("--without", nargs="+", default=[], metavar="SIGNAL", help="also score with each one left out")
    parser.add_argument("--reuse", action="store_true", help="fit to the signals that the last run gathered")
    parser.add_argument("--labels", type=Path, default=LABELS, help="the folder with corpora.json and queries.jsonl")
    arguments = parser.parse_args()
    corpora = labelled_corpora(arguments.labels)
    if not (arguments.reuse and _SAVED_EXAMPLES.exists()):
        _SAVED_EXAMPLES.write_bytes(pickle.dumps(collect_examples(corpora)))
    examples: list[Example] = pickle.loads(_SAVED_EXAMPLES.read_bytes())
    if unknown := set(arguments.without) - _signals_in(examples):
        parser.error(f"--without: no candidate has {', '.join(sorted(unknown))}")

    scores = score_corpora(corpora, held_out_tables(examples))
    for has_vectors, state in STATES.items():
        print(f"Held out, {state}: {describe_scores(scores[has_vectors])}")
    for signal in arguments.without:
        ablated = score_corpora(corpora, held_out_tables(examples, without=[signal]))
        for has_vectors, state in STATES.items():
            gains = [score - ablated[has_vectors][corpus] for corpus, score in scores[has_vectors].items()]
            helped = sum(gain > 0.002 for gain in gains)
            hurt = sum(gain < -0.002 for gain in gains)
            print(f"{signal} adds {statistics.mean(gains):+.3f} {state}: it helps {helped} corpora and hurts {hurt}")
    print("Fitted to all corpora:")
    for (kind, has_vectors), weights in fit_table(examples).items():
        if kind in _LOWER_BOUNDS:
            print(f"    (QueryKind.{kind.name}, {has_vectors}): {weights},")


if __name__ == "__main__":
    main()

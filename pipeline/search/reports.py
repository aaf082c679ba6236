"""Finding the code that a bug report is about, with the signals that only a long query has. Each runs from 0 to 1.

words, title, title_names, prose_names
                     BM25 of the chunk's text or symbol, for the whole report, its first line, or its sentences
file_text, file_title, file_path
                     the same for its file's text and path
file_defines         its file defines names that the report's sentences mention
file_module          the report gives its file's path or module
defines              it defines a name in the report, the rarer the better
member               it is a named member of a named class, or of one of that class's bases
name_covered         the share of its own name's words that the report has
handles              its name ends with a name in the report, as `visit_Call` does
callee, helper       a definition that the report names calls it; one of the best matches does
folder_matches       the best matches are in its folder
file_imported        their files import its file
frame, innermost, file_frame
                     it holds a frame of the report's trace; how far in that is; its file holds one
file_message         its file makes an error message that the report quotes
quoted               its code has lines of the report
mentions             its code, without comments, has names from the report
function, internal, branches
                     it is a function; its name begins with an underscore; it has many conditions
"""

import math
import posixpath
import re
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from ..index import FieldQuery, IndexedFile, TermStatistics, TextCache, View, file_of
from ..languages import imported_words, module_name
from ..parsing import CLASS_KINDS, Chunk, terms_of
from .leads import Leads
from .query import Report, SearchQuery
from .retrieval import Retrieved, Scores, SemanticSearch, best, most_telling, normalized
from .scope import SearchScope

_MOST_TERMS = 60
_MOST_NAMES = 80
_DEPTH = 1_200
_FILE_DEPTH = 400
# How many chunks are ranked: of the source, of anything else, and of those that only a vector finds.
_SOURCE_CHUNKS = 400
_OTHER_CHUNKS = 10
_NEAREST_CHUNKS = 20
# How many of them are taken to show where the answer lies.
_BEST_MATCHES = 150
# A name that has more definitions stands for none of them.
_MOST_DEFINITIONS = 40
# How many of the named definitions are followed to what they call or extend, and how far.
_SEEDS = 8
_CALLS_PER_SEED = 25
_BASE_DEPTH = 3
_IMPORTING_FILES = 5
_MANY_IMPORTS = 20
_NEXT_FRAME = 0.7
# The IDF of a name that is rare in a repository of any size, and of one that is common.
_RARE = 8
_COMMON = 3

_COMMENT = re.compile(r'"""(?:[^"]++|"(?!""))*+(?:""")?|/\*(?:[^*]++|\*(?!/))*+|#(?<!\S#) [^\n]*+|//(?<!\S//)[^\n]*+')
# Several times as fast as a regex at finding words.
_PUNCTUATION_TO_SPACES = str.maketrans(dict.fromkeys(string.punctuation.replace("_", ""), " "))
_CALL = re.compile(r"\b(\w++)\(")
_BRANCH_WORDS = frozenset("if elif elsif else unless for foreach while case when match catch except rescue".split())


def retrieve_for_report(
    view: View, texts: TextCache, query: SearchQuery, scope: SearchScope, leads: Leads, semantic: SemanticSearch
) -> Retrieved:
    """Score the source on every signal that needs no text, and read only the best of it for the rest."""
    assert query.report is not None
    return _ReportSearch(view, texts, query, query.report, scope, leads).retrieve(semantic)


class _ReportSearch:
    def __init__(
        self, view: View, texts: TextCache, query: SearchQuery, report: Report, scope: SearchScope, leads: Leads
    ) -> None:
        self._view = view
        self._texts = texts
        self._query = query
        self._report = report
        self._scope = scope
        self._leads = leads
        self._statistics = TermStatistics(view.chunk_shards, "text")
        self._defines = TermStatistics(view.chunk_shards, "defines")
        self._filter = scope.as_source_filter(view)
        self._definitions: dict[str, list[int]] = {}

    def retrieve(self, semantic: SemanticSearch) -> Retrieved:
        view = self._view
        terms = most_telling(self._statistics, self._query.terms, _MOST_TERMS)
        text_query = FieldQuery(view.chunk_shards, "chunks", "text", terms)
        by_text = text_query.top(_DEPTH, self._filter)
        if not by_text:  # There is no source in the scope.
            self._filter = self._scope.as_filter()
            by_text = text_query.top(_DEPTH, self._filter)
        chunk_signals = {"words": normalized(by_text), **self._lexical_signals(), **self._lead_signals()}
        chunk_signals |= self._name_signals(chunk_signals["innermost"])
        file_signals = self._file_signals(terms)

        promise = _plain_sums(chunk_signals, file_signals)
        chances = _softmax({chunk: promise[chunk] for chunk in best(promise, _BEST_MATCHES)})
        ids = set(best(promise, _SOURCE_CHUNKS))
        ids.update(self._leads.lines())
        anywhere = text_query.top(8 * _OTHER_CHUNKS, self._scope.as_filter())
        ids.update(best(anywhere, _OTHER_CHUNKS))
        chunk_signals["words"] = normalized(anywhere) | chunk_signals["words"]
        ids.update(view.catalog.files.chunks_of_passages(semantic.nearest()[:_NEAREST_CHUNKS]))

        chunks = view.catalog.files.chunks(ids)
        file_signals["folder_matches"] = _by_folder(chunks, chances)
        file_signals["file_imported"] = self._imported(chunks, chances)
        chunk_signals["helper"] = self._helpers(chunks, chances)
        chunk_scores = {}
        for chunk_id, (file, chunk) in chunks.items():
            signals = {name: scores[chunk_id] for name, scores in chunk_signals.items() if chunk_id in scores}
            chunk_scores[chunk_id] = signals | self._symbol_signals(chunk) | self._text_signals(file, chunk)
        return Retrieved(
            chunks=chunks,
            chunk_scores=chunk_scores,
            file_scores={
                file: {name: scores[file] for name, scores in file_signals.items() if file in scores}
                for file in map(file_of, chunks)
            },
            cosines=semantic.cosines(list(chunks)),
            mean_cosine=semantic.mean_cosine(),
            idf={term: self._statistics.idf(term) for term in terms},
            absent_terms=[],
        )

    # Signals from the lexical index.

    def _lexical_signals(self) -> dict[str, Scores]:
        title = self._report.title_terms
        prose = most_telling(self._statistics, self._report.prose_terms, _MOST_TERMS)
        asked = {
            "title": ("text", title),
            "title_names": ("names", title),
            "prose_names": ("names", prose),
        }
        return {
            name: normalized(FieldQuery(self._view.chunk_shards, "chunks", field, terms).top(_DEPTH, self._filter))
            for name, (field, terms) in asked.items()
        }

    def _file_signals(self, terms: Mapping[str, float]) -> dict[str, Scores]:
        asked = {
            "file_text": ("text", terms),
            "file_title": ("text", self._report.title_terms),
            "file_path": ("path", terms),
        }
        signals = {
            name: normalized(FieldQuery(self._view.file_shards, "files", field, terms).top(_FILE_DEPTH, self._filter))
            for name, (field, terms) in asked.items()
        }
        defined: Scores = defaultdict(float)
        for chunk, score in self._defining(self._report.prose_names | self._report.title_names).items():
            defined[file_of(chunk)] += score
        return signals | {
            "file_defines": {file: 1 - math.exp(-score) for file, score in defined.items()},
            "file_module": dict.fromkeys(self._files_named(), 1),
            "file_frame": {frame.file.id: 1 for frame, _ in self._leads.frames},
            "file_message": {template.file.id: 1 for template in self._leads.templates},
        }

    def _files_named(self) -> Iterable[int]:
        """The files whose name is in a path or a dotted name, after their folder's or before their suffix."""
        for parts in self._report.paths[:_MOST_NAMES]:
            for position, part in enumerate(parts):
                for file in self._view.catalog.graph.files_of_module(part):
                    folder, _, name = file.path.rpartition("/")
                    has_folder = position > 0 and f"/{folder}".endswith(f"/{parts[position - 1]}")
                    if has_folder or name == ".".join(parts[position : position + 2]):
                        yield file.id

    def _lead_signals(self) -> dict[str, Scores]:
        roles = self._view.roles
        chunks = [chunk for frame, chunk in self._leads.placed_frames() if roles.is_source(frame.file.path)]
        innermost = {chunk: _NEXT_FRAME**depth for depth, chunk in reversed(list(enumerate(chunks)))}
        return {"frame": dict.fromkeys(chunks, 1), "innermost": innermost}

    # Signals from the names in the report, and from what their definitions call or extend.

    def _name_signals(self, frames: Scores) -> dict[str, Scores]:
        named = self._defining(self._report.names | self._report.title_names)
        strengths = Counter(named)
        strengths.update(frames)
        seeds = self._view.catalog.files.chunks(best(strengths, _SEEDS)).values()
        classes = [(file, chunk) for file, chunk in seeds if chunk.kind in CLASS_KINDS]
        members = [
            chunk
            for owner in {*self._bases_of(classes), *(chunk.symbol for _, chunk in classes)}
            for name in self._plain_names
            for chunk in self._definitions_of(f"{owner}.{name}")
        ]
        return {"defines": _at_most_one(named), "callee": self._callees(strengths), "member": dict.fromkeys(members, 1)}

    def _callees(self, strengths: Mapping[int, float]) -> Scores:
        """What the strongest chunks call. A call's strength is shared among the definitions that it may mean."""
        callees: Scores = defaultdict(float)
        for seed, (file, chunk) in self._view.catalog.files.chunks(best(strengths, _SEEDS)).items():
            for name in self._called_by(file, chunk)[:_CALLS_PER_SEED]:
                definitions = self._definitions_of(name)
                likely = [each for each in definitions if file_of(each) == file.id] or definitions
                for callee in likely:
                    callees[callee] += min(1, strengths[seed]) / len(likely)
        return _at_most_one(callees)

    def _helpers(self, chunks: Mapping[int, tuple[IndexedFile, Chunk]], chances: Scores) -> Scores:
        """Those of the chunks whose name the best matches call. A name counts less the more definitions it has."""
        called: dict[str, float] = defaultdict(float)
        for seed in best(chances, _SEEDS):
            for name in self._called_by(*chunks[seed]) if seed in chunks else ():
                called[name] += chances[seed]
        return {
            chunk_id: math.sqrt(called[name] / math.sqrt(max(1, self._defines.frequency(name))))
            for chunk_id, (_, chunk) in chunks.items()
            if (name := chunk.symbol.rpartition(".")[2]) in called
        }

    def _imported(self, chunks: Mapping[int, tuple[IndexedFile, Chunk]], chances: Scores) -> Scores:
        """The files whose name the best matches' files import. An import counts less among very many."""
        by_file: Scores = defaultdict(float)
        for chunk, chance in chances.items():
            by_file[file_of(chunk)] += chance
        graph = self._view.catalog.graph
        imported: dict[str, float] = defaultdict(float)
        for file in graph.files_with_ids(set(best(by_file, _IMPORTING_FILES))):
            facts = graph.contents([file])[file.id].facts()
            words = {word for each in facts.imports for word in imported_words(each.module, each.name)}
            for word in words:
                imported[word] += by_file[file.id] / math.sqrt(max(1, len(words) / _MANY_IMPORTS))
        return {file.id: math.sqrt(imported[module_name(file.path)]) for file, _ in chunks.values()}

    def _called_by(self, file: IndexedFile, chunk: Chunk) -> list[str]:
        own_name = chunk.symbol.rpartition(".")[2]
        return [name for name in dict.fromkeys(_CALL.findall(self._code(file, chunk))) if name != own_name]

    @cached_property
    def _plain_names(self) -> list[str]:
        """The names in the report that something defines."""
        names = self._report.title_names | self._report.names
        return [name for name in list(names)[:_MOST_NAMES] if "." not in name and self._defines.frequency(name)]

    def _bases_of(self, classes: list[tuple[IndexedFile, Chunk]]) -> set[str]:
        """The names of the classes that these extend, at a few removes."""
        bases: set[str] = set()
        for _ in range(_BASE_DEPTH):
            names = {name for file, chunk in classes for name in self._declared_bases(file, chunk)} - bases
            bases |= names
            ids = [chunk for name in sorted(names) for chunk in self._definitions_of(name)[:2]]
            classes = list(self._view.catalog.files.chunks(ids[:_SEEDS]).values())
        return bases

    def _declared_bases(self, file: IndexedFile, chunk: Chunk) -> list[str]:
        """The capitalized words on the line that declares a class."""
        name = chunk.symbol.rpartition(".")[2]
        line = next((words for line in self._code(file, chunk).split("\n") if name in (words := _words(line))), [])
        return [word for word in line if word != name and word.lstrip("_")[:1].isupper()]

    def _defining(self, names: Mapping[str, float]) -> Scores:
        """How strongly each chunk is named. A name's weight is shared among its definitions."""
        scores: Scores = defaultdict(float)
        for name in list(names)[:_MOST_NAMES]:
            if definitions := self._definitions_of(name):
                share = names[name] * self._rarity(name.rpartition(".")[2]) / len(definitions) ** 0.7
                for chunk in definitions:
                    scores[chunk] += share
        return scores

    def _definitions_of(self, name: str) -> list[int]:
        if name not in self._definitions:
            self._definitions[name] = []
            if 0 < self._defines.frequency(name) <= 10 * _MOST_DEFINITIONS:
                found = FieldQuery(self._view.chunk_shards, "chunks", "defines", {name: 1}).top(
                    _FILE_DEPTH, self._filter
                )
                self._definitions[name] = sorted(found) if len(found) <= _MOST_DEFINITIONS else []
        return self._definitions[name]

    def _rarity(self, name: str) -> float:
        whole = terms_of(name).partition(" ")[0]
        return self._statistics.idf(whole) / _RARE

    # Signals from the chunk itself.

    def _symbol_signals(self, chunk: Chunk) -> dict[str, float]:
        name = chunk.symbol.rpartition(".")[2]
        names = self._report.names
        holds = {
            "function": chunk.kind == "function",
            "internal": name.startswith("_"),
            "handles": name not in names and name.rpartition("_")[2] in names,
        }
        signals: dict[str, float] = {signal: 1 for signal, is_so in holds.items() if is_so}
        terms = {term for term in terms_of(name).split() if "_" not in term}
        if covered := terms & self._query.terms.keys():
            idf = self._statistics.idf
            signals["name_covered"] = sum(map(idf, covered)) / (sum(map(idf, terms)) + _COMMON)
        return signals

    @cached_property
    def _rarities(self) -> dict[str, float]:
        """Of each name in the report. One in its first line counts twice."""
        report = self._report
        names = list(report.title_names | report.names)[: 2 * _MOST_NAMES]
        return {
            name: self._rarity(name) * (2 if name in report.title_names else 1) for name in names if "." not in name
        }

    def _text_signals(self, file: IndexedFile, chunk: Chunk) -> dict[str, float]:
        code = self._code(file, chunk)
        words = _words(code)
        signals = {
            "mentions": sum(self._rarities[name] for name in self._rarities.keys() & words) / 4,
            "branches": math.log1p(sum(map(_BRANCH_WORDS.__contains__, words))) / 3.5,
            "quoted": sum(map(code.__contains__, self._report.lines[:_MOST_NAMES])) / 2,
        }
        return {name: min(1, value) for name, value in signals.items() if value}

    def _code(self, file: IndexedFile, chunk: Chunk) -> str:
        """A chunk's text without its comments and docstrings, whose examples would match any report."""
        return _COMMENT.sub("", self._texts.text(file.id, chunk.first, chunk.last))


def _words(code: str) -> list[str]:
    return code.translate(_PUNCTUATION_TO_SPACES).split()


def _plain_sums(chunk_signals: Mapping[str, Scores], file_signals: Mapping[str, Scores]) -> Scores:
    """Each chunk's signals and its file's, unweighted, so that no fitted weight decides which chunks are ranked."""
    by_chunk: Counter[int] = Counter()
    by_file: Counter[int] = Counter()
    for totals, signals in ((by_chunk, chunk_signals), (by_file, file_signals)):
        for scores in signals.values():
            totals.update(scores)
    return {chunk: total + by_file.get(file_of(chunk), 0) for chunk, total in by_chunk.items()}


def _softmax(scores: Scores) -> Scores:
    top = max(scores.values(), default=0)
    odds = {chunk: math.exp(score - top) for chunk, score in scores.items()}
    total = sum(odds.values())
    return {chunk: each / total for chunk, each in odds.items()}


def _by_folder(chunks: Mapping[int, tuple[IndexedFile, Chunk]], chances: Scores) -> Scores:
    """For each file, the root of the chance that the best match is in its folder."""
    by_folder: dict[str, float] = defaultdict(float)
    for chunk_id, (file, _) in chunks.items():
        by_folder[posixpath.dirname(file.path)] += chances.get(chunk_id, 0)
    return {file.id: math.sqrt(by_folder[posixpath.dirname(file.path)]) for file, _ in chunks.values()}


def _at_most_one(scores: Scores) -> Scores:
    return {chunk: min(1, score) for chunk, score in scores.items()}

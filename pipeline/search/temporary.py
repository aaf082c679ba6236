# TEMPORARY: old names, until their users have moved to `Searcher`.
# ruff: noqa
# type: ignore
from types import SimpleNamespace

from ..index import Catalog
from .grep import grep as find_exactly
from .query import SearchQuery as Query, parse_query as understand
from .ranking import LOW_CONFIDENCE as LOW
from .scope import SearchScope as Scope
from .searcher import Searcher
from .snippets import SearchHit as Hit

Published = Catalog


def search(view, text, limit, scope):
    return Searcher(view).search(text, limit, scope)


def abridge(hit, answer, chars):
    return answer.abridge(hit, chars)


def scope_of(db, workspace, language, globs):
    return Searcher(SimpleNamespace(catalog=Catalog(db), workspace=workspace)).scope(language, globs)


def gather(view, published, query, scope):
    found = search(view, query.text, 1, scope)
    has_vectors = any(each.cosine is not None for each in found.candidates)
    return SimpleNamespace(candidates=found.candidates, has_vectors=has_vectors, found=found)


def evidence(published, gathered, ranked):
    return gathered.found.evidence()


def is_really_there(view, query, scope, gathered):
    return gathered.found.has_exact_match()

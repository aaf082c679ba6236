from .apart import parse_apart as parse_apart
from .chunking import Chunk as Chunk, chunk_definitions as chunk_definitions, chunk_lines as chunk_lines
from .definitions import MAX_PARSED_BYTES as MAX_PARSED_BYTES, outline as outline
from .facts import (
    ANY_METHOD as ANY_METHOD,
    CLASS_KINDS as CLASS_KINDS,
    CONTAINER_KINDS as CONTAINER_KINDS,
    DATA_KINDS as DATA_KINDS,
    Definition as Definition,
    Facts as Facts,
    Import as Import,
    RouteFact as RouteFact,
)
from .languages import (
    LANGUAGES as LANGUAGES,
    Language as Language,
    Linking as Linking,
    graph_language as graph_language,
    language_named as language_named,
    language_of as language_of,
)
from .prose import HEADING_READERS as HEADING_READERS, sections as sections
from .syntax import TooSlowError as TooSlowError
from .terms import terms_of as terms_of, terms_of_bytes as terms_of_bytes

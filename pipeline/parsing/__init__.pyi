from .chunking import (
    Chunk as Chunk,
    chunk_definitions as chunk_definitions,
    chunk_lines as chunk_lines,
    chunk_sections as chunk_sections,
    sections as sections,
)
from .expressions import (
    INTERSECTION as INTERSECTION,
    SEQUENCE as SEQUENCE,
    TUPLE as TUPLE,
    UNKNOWN as UNKNOWN,
    Arity as Arity,
    Declaration as Declaration,
    FileReferences as FileReferences,
    Form as Form,
    Part as Part,
    Place as Place,
    Use as Use,
    Wanted as Wanted,
)
from .extraction import extract_facts as extract_facts
from .facts import (
    CLASS_KINDS as CLASS_KINDS,
    CONTAINER_KINDS as CONTAINER_KINDS,
    DATA_KINDS as DATA_KINDS,
    MAX_PARSED_BYTES as MAX_PARSED_BYTES,
    Definition as Definition,
    FileFacts as FileFacts,
    Import as Import,
)
from .isolation import parse_in_subprocess as parse_in_subprocess
from .nesting import Nesting as Nesting, Span as Span
from .partial import PartialReferences as PartialReferences
from .references import extract_references as extract_references
from .syntax import TooSlowError as TooSlowError, grammar_of as grammar_of
from .terms import (
    identifier_term as identifier_term,
    terms_of as terms_of,
    terms_of_words as terms_of_words,
    words_of as words_of,
)

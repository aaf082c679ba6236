from .catalog import Catalog as Catalog, IndexProgress as IndexProgress, Topic as Topic
from .catalog_files import (
    IndexedFile as IndexedFile,
    PathSelection as PathSelection,
    StoredText as StoredText,
    TextCache as TextCache,
    file_of as file_of,
)
from .catalog_graph import GraphFile as GraphFile, StoredCode as StoredCode
from .catalog_vectors import has_hnswlib as has_hnswlib
from .documents import (
    HAS_MOUNTS as HAS_MOUNTS,
    HAS_ROUTES as HAS_ROUTES,
    embedding_texts as embedding_texts,
    family_tag as family_tag,
    fold as fold,
    handler_tag as handler_tag,
    last_word_of_type as last_word_of_type,
    load_parser as load_parser,
    parse_file as parse_file,
)
from .erasure import erase_old_text as erase_old_text
from .folder import (
    DatabaseName as DatabaseName,
    IndexFolder as IndexFolder,
    index_key as index_key,
    is_disk_full as is_disk_full,
    shard_name as shard_name,
)
from .indexer import FILES_PER_REFERENCES_BATCH as FILES_PER_REFERENCES_BATCH, Indexer as Indexer
from .integrity import (
    dump_index as dump_index,
    is_catalog_valid as is_catalog_valid,
    repair_lexical as repair_lexical,
    repair_vector_bases as repair_vector_bases,
)
from .lexical import (
    DocumentFilter as DocumentFilter,
    FieldQuery as FieldQuery,
    FileSet as FileSet,
    LexicalShard as LexicalShard,
    TermStatistics as TermStatistics,
    with_pieces as with_pieces,
)
from .lexical_files import is_panic as is_panic
from .lexical_schema import MAY_BE_SOURCE as MAY_BE_SOURCE, SCHEMAS as SCHEMAS
from .replica import DiskState as DiskState, Replica as Replica, View as View
from .vectors import (
    VectorBatch as VectorBatch,
    VectorFiller as VectorFiller,
    VectorReplica as VectorReplica,
    drop_other_models_vectors as drop_other_models_vectors,
    exported_vectors as exported_vectors,
)
from .vocabulary import WordPiece as WordPiece, capitalized_words as capitalized_words, word_pieces as word_pieces

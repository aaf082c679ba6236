from .catalog import Catalog as Catalog, IndexProgress as IndexProgress, Topic as Topic
from .catalog_files import IndexedFile as IndexedFile, TextCache as TextCache, file_of as file_of
from .catalog_graph import GraphFile as GraphFile
from .catalog_pending import Urgency as Urgency
from .documents import (
    HAS_ROUTES as HAS_ROUTES,
    embedding_texts as embedding_texts,
    family_tag as family_tag,
    fold as fold,
    load_parser as load_parser,
    parse_file as parse_file,
)
from .erasure import erase_old_text as erase_old_text
from .folder import (
    DatabaseName as DatabaseName,
    IndexFolder as IndexFolder,
    index_key as index_key,
    is_disk_full as is_disk_full,
)
from .indexer import Indexer as Indexer
from .integrity import (
    dump_index as dump_index,
    is_catalog_valid as is_catalog_valid,
    repair_lexical as repair_lexical,
    repair_vector_bases as repair_vector_bases,
)
from .lexical import (
    SCHEMAS as SCHEMAS,
    FieldQuery as FieldQuery,
    LexicalShard as LexicalShard,
    files_with_all as files_with_all,
    is_panic as is_panic,
)
from .replica import DiskState as DiskState, Replica as Replica, View as View
from .vectors import (
    VectorBatch as VectorBatch,
    VectorFiller as VectorFiller,
    VectorReplica as VectorReplica,
    drop_other_models_vectors as drop_other_models_vectors,
    exported_vectors as exported_vectors,
)

# isort: split
# TEMPORARY
from .catalog_files import decompress as decompress, id_range as id_range
from .documents import chunk_head as chunk_head
from .folder import FORMAT as FORMAT
from .temporary import (
    Progress as Progress,
    backlog as backlog,
    kin_tag as kin_tag,
    language_tallies as language_tallies,
    pending_files as pending_files,
    pending_paths as pending_paths,
    progress as progress,
    published_text as published_text,
    published_vectors as published_vectors,
    read_notices as read_notices,
    read_progress as read_progress,
)
from .temporary_heavy import (
    WordShard as WordShard,
    publish_files as publish_files,
    publishing as publishing,
    reconcile_all as reconcile_all,
)
from .vectors import rebuild_base as rebuild_base

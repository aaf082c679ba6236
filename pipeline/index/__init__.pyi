from .backlog import Owed as Owed
from .catalog_check import catalog_is_sound as catalog_is_sound
from .chunk_ids import file_of as file_of, id_range as id_range
from .contents import decompress as decompress, published_text as published_text
from .folder import FORMAT as FORMAT, IndexFolder as IndexFolder
from .former_spans import has_shifted as has_shifted
from .graph_fields import (
    HAS_ROUTES as HAS_ROUTES,
    fold as fold,
    imported_words as imported_words,
    kin_tag as kin_tag,
    module_name as module_name,
)
from .health import is_disk_full as is_disk_full, record_heartbeat as record_heartbeat
from .notices import (
    Topic as Topic,
    note_repair as note_repair,
    post_notice as post_notice,
    read_notices as read_notices,
)
from .progress import (
    Progress as Progress,
    language_tallies as language_tallies,
    pending_files as pending_files,
    pending_paths as pending_paths,
    read_progress as read_progress,
)
from .reconcile import reconcile_all as reconcile_all, reconcile_paths as reconcile_paths
from .replica import Replica as Replica, View as View
from .vector_base import discard_base as discard_base, rebuild_base as rebuild_base
from .vector_filling import Batch as Batch, VectorFiller as VectorFiller, published_vectors as published_vectors
from .vector_model import (
    drop_other_models_vectors as drop_other_models_vectors,
    stored_fingerprint as stored_fingerprint,
)
from .vector_replica import VectorReplica as VectorReplica
from .word_reader import FieldQuery as FieldQuery, WordShard as WordShard, files_with_all as files_with_all
from .word_schema import SCHEMAS as SCHEMAS, is_panic as is_panic

# isort: split
# TEMPORARY: other owners' tests and benchmarks use these.
from .parsed_file import parse_file as parse_file
from .publishing import publish_files as publish_files
from .vector_filling import chunk_head as chunk_head

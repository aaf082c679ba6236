from .autostart import Autostart as Autostart
from .cache_usage import CacheUsage as CacheUsage, measure_cache as measure_cache, prune_cache as prune_cache
from .call_folders import expect_call_folders as expect_call_folders, take_call_folder as take_call_folder
from .health import activity as activity
from .instance import (
    DEFAULT_PORT as DEFAULT_PORT,
    HOST as HOST,
    OUTDATED as OUTDATED,
    Instance as Instance,
    Launch as Launch,
    Mode as Mode,
    is_free as is_free,
    is_outdated as is_outdated,
    kept_port as kept_port,
    listen as listen,
    listen_and_keep as listen_and_keep,
    listen_at as listen_at,
    take_lease as take_lease,
)
from .launcher import (
    STARTUP_SECONDS as STARTUP_SECONDS,
    ensure_running as ensure_running,
    erase_removed_text as erase_removed_text,
    keep_off as keep_off,
    keeping_alive as keeping_alive,
    start_unasked as start_unasked,
)
from .model_builder import build_model as build_model
from .pool import run_pool as run_pool
from .processes import exit_with_parent as exit_with_parent
from .remote import refuse_without_redis as refuse_without_redis, run_remote_worker as run_remote_worker
from .supervisor import owning as owning, supervise as supervise
from .vector_keeper import (
    VectorKeeper as VectorKeeper,
    empty_workspace as empty_workspace,
    is_our_folder as is_our_folder,
)
from .watcher import run_watcher as run_watcher
from .worker import run_worker as run_worker

from .children import exit_with_parent as exit_with_parent
from .inspection import activity as activity
from .instance import (
    HOST as HOST,
    OUTDATED as OUTDATED,
    Instance as Instance,
    Launch as Launch,
    Mode as Mode,
    is_outdated as is_outdated,
    last_launch as last_launch,
    own_instance as own_instance,
    owning as owning,
    running as running,
    running_instances as running_instances,
    save_instance as save_instance,
    save_launch as save_launch,
)
from .launcher import (
    STARTUP_SECONDS as STARTUP_SECONDS,
    ensure_running as ensure_running,
    erase_removed_text as erase_removed_text,
    keeping_alive as keeping_alive,
)
from .model_builder import build_model as build_model
from .ports import (
    DEFAULT_PORT as DEFAULT_PORT,
    is_free as is_free,
    kept_port as kept_port,
    listen as listen,
    listen_and_keep as listen_and_keep,
    listen_at as listen_at,
)
from .remote_queue import refuse_without_redis as refuse_without_redis
from .remote_worker import run_remote_worker as run_remote_worker
from .supervisor import supervise as supervise, usable_cores as usable_cores, worker_pool as worker_pool
from .vector_keeper import (
    VectorKeeper as VectorKeeper,
    empty_workspace as empty_workspace,
    is_our_folder as is_our_folder,
)
from .watcher import run_watcher as run_watcher
from .worker import run_worker as run_worker

# isort: split
# TEMPORARY: other owners' tests and benchmarks use these.
from .job_queue import Job as Job, JobQueue as JobQueue, Kind as Kind, Priority as Priority

from .firings import last_firing as last_firing
from .handlers import run_hook as run_hook
from .route import HookRoute as HookRoute

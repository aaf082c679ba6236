from .checks import run_checks as run_checks
from .why import explain_path as explain_path

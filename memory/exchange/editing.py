# TEMPORARY: import these from memory.exchange.
from .export import check_in as check_in, check_out as check_out

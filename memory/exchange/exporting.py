# TEMPORARY: import these from memory.exchange.
from .export import LARGEST_EXPORT_BYTES as LARGEST_EXPORT_BYTES, export_notes

export = export_notes

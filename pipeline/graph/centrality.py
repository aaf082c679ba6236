"""How central a file is, cheaply enough for ranking."""

from ..index import WordShard, module_name


def importers(file_shards: list[WordShard], path: str) -> int:
    """How many files import a module of this file's name. Namesakes share a count: resolving them is too slow."""
    module = module_name(path)
    return sum(shard.frequency("imports", module) for shard in file_shards)

import os

LIMIT = 3  # A trailing comment belongs to its own line.
# Reads the file.
@cache(
    size=1,
)
def load(path):
    def inner():
        return os.fspath(path)

    return inner()


class Cart:
    """Holds lines."""

    @property
    def total(self):
        return 0

    async def clear(self):
        pass

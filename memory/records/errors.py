"""Failures under the names that vector-memory's users know."""

from ...pipeline.errors import VectrError
from ..secrets import SensitiveContentError
from ..store import LockedError


class RecordsError(VectrError):
    code = "invalid_record"

    def __str__(self) -> str:
        return f"{type(self).__name__}: {' '.join(super().__str__().split())}"


class ArgumentError(RecordsError):
    pass


class NotFoundError(RecordsError):
    pass


class ConflictError(RecordsError):
    pass


class ConfigError(RecordsError):
    pass


def with_its_type(error: Exception) -> str:
    """As `Type: cause`, on one line."""
    if isinstance(error, RecordsError):
        return str(error)
    is_named = isinstance(error, SensitiveContentError) or type(error).__name__ == ArgumentError.__name__
    is_config = type(error) in (VectrError, LockedError)
    kind = type(error).__name__ if is_named else "ConfigError" if is_config else "BackendError"
    return f"{kind}: {' '.join(str(error).split())}"

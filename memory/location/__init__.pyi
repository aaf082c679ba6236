from .lookup import StoreLookup as StoreLookup
from .repository import (
    LocationError as LocationError,
    Repository as Repository,
    repository_stores as repository_stores,
    user_store as user_store,
)

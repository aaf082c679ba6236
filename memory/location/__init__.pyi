from .places import SHARED_NOTES as SHARED_NOTES, repository_stores as repository_stores, user_store as user_store
from .repository import (
    LocationError as LocationError,
    Repository as Repository,
    StoreLookup as StoreLookup,
    workspace_of as workspace_of,
)

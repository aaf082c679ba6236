from .copies import drop_copies as drop_copies
from .folder import Problem as Problem
from .operations import CheckoutNotes as CheckoutNotes, SharingOutcome as SharingOutcome
from .review import (
    Review as Review,
    StaleSharedNote as StaleSharedNote,
    examine_folder as examine_folder,
    review as review,
)

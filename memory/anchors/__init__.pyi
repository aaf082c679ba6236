from .anchor import Anchor as Anchor, Fingerprint as Fingerprint, digest_of as digest_of, paths_in as paths_in
from .causes import CauseFinder as CauseFinder, StaleCause as StaleCause
from .checkout import Checkout as Checkout
from .file_log import FileLog as FileLog
from .inspection import (
    AnchorStatus as AnchorStatus,
    CodeLocation as CodeLocation,
    Inspection as Inspection,
    LocationMatcher as LocationMatcher,
)
from .lookup import bare_symbol as bare_symbol

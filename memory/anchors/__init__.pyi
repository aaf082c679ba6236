from .anchor import Anchor as Anchor, Fingerprint as Fingerprint, digest_of as digest_of, paths_in as paths_in
from .checkout import Checkout as Checkout
from .inspection import Finding as Finding, Inspection as Inspection
from .making import (
    absence_warnings as absence_warnings,
    declared_anchors as declared_anchors,
    fingerprinted as fingerprinted,
    implied_anchors as implied_anchors,
    named_anchor as named_anchor,
)
from .matching import Place as Place, PlaceMatcher as PlaceMatcher

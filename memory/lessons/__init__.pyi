from .arcs import Arc as Arc, ArcRepair as ArcRepair
from .episodes import Episode as Episode, Observed as Observed
from .recurrence import ObservedFix as ObservedFix, observed_fix as observed_fix
from .repository import (
    find_arcs as find_arcs,
    lesson_counts as lesson_counts,
    list_episodes as list_episodes,
    record_episode as record_episode,
    resolve_arcs as resolve_arcs,
)

from .arcs import Arc as Arc
from .episodes import Episode as Episode, Observed as Observed
from .repository import (
    find_arcs as find_arcs,
    lesson_counts as lesson_counts,
    list_episodes as list_episodes,
    record_episode as record_episode,
    resolve_arcs as resolve_arcs,
)

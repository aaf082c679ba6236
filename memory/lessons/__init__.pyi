from .arcs import Arc as Arc, find_arcs as find_arcs, lesson_counts as lesson_counts, resolve_arcs as resolve_arcs
from .episode import EPISODES as EPISODES, Episode as Episode, Observed as Observed
from .episodes import find_episodes as find_episodes, record_episode as record_episode

# isort: split
# TEMPORARY: other owners' tests and benchmarks use these.
from .episode import episode_of as episode_of

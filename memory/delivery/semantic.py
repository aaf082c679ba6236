"""How near a prompt must be to a note."""

import math

# On the scale of `Meaning.fit`, which means the same under any model.
# Set on the `tune` rows of benchmarks/data/prompts.
_THRESHOLD_FOR_ONE = 0.46
_PER_E_FOLD = 0.08
# A note with no trigger has not asked to be delivered.
_UNTRIGGERED_MARGIN = 0.1


def threshold(among: int, is_triggered: bool = True) -> float:
    """It rises with the number of notes that are compared, since the nearest of many comes closer by chance."""
    return _THRESHOLD_FOR_ONE + _PER_E_FOLD * math.log(max(1, among)) + (0 if is_triggered else _UNTRIGGERED_MARGIN)

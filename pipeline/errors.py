"""The one kind of error whose message is written for the user."""


class VectrError(Exception):
    """Something that the user can understand and mend. It is shown without a traceback."""

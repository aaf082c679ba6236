"""The one kind of error whose message is written for the user."""


class VectrError(Exception):
    """Something that the user can understand and mend. It is shown without a traceback."""

    # How REST reports it. With no code, it is a failure of ours.
    status = 422
    code = ""

"""The one kind of error whose message is written for the user."""


class VectrError(Exception):
    """An error that the user can understand and fix. It is shown without a traceback."""

    # The HTTP status and error code of a REST reply. An error with no code is reported as an internal failure.
    status = 422
    code = ""

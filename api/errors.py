"""The ways in which an operation says no."""

from ..pipeline.errors import VectrError


class ArgumentError(VectrError):
    def __init__(self, argument: str, problem: str) -> None:
        super().__init__(f"{argument}: {problem}")
        self.argument = argument


class RefusedError(VectrError):
    """A sound request that cannot be served, with the status and code that REST gives it."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code


class ModeError(RefusedError):
    """Over MCP it is a notice and no error, so that the model does not try again."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(503, code, f"{message} `vectr restart --full` turns it on.")

"""The errors that callers handle."""


class InputError(ValueError):
    """A problem, solution, option or file that cannot be accepted. The message names the place and cause."""


class ServerError(RuntimeError):
    """A call failed for a reason other than its input. `code` is the name of the gRPC status."""

    def __init__(self, message: str, code: str = "UNKNOWN") -> None:
        super().__init__(message)
        self.code = code

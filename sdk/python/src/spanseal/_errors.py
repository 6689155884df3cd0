from spanseal._policy import Request


class NotRecorded(Exception):
    """The collector has not acknowledged what was sent. If a guard raises this, its tool did not run."""


class Refused(Exception):
    """The tool did not run, and will not. The message is meant for the model."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


class Pending(Exception):
    """The tool did not run, because `request` needs an answer first."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.request = request

    def __str__(self) -> str:
        return f"{self.request['tool']} did not run: it needs approval by {self.request['required_role']}."

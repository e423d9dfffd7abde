"""The errors that a user is meant to read."""


class OtherwordsError(Exception):
    """Something the user can put right. The message names the cause and the way out."""

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field
        """The argument or setting at fault, if there is one."""


class BusyError(OtherwordsError):
    """Too much work is already waiting. The same request may succeed later."""

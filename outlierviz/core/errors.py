"""The two ways in which work ends early without being a bug."""


class UserError(Exception):
    """A mistake that the user can mend. The message is one line that names the cause and the mend."""


class Cancelled(BaseException):
    """The work is no longer wanted. Like KeyboardInterrupt, it passes through `except Exception`."""

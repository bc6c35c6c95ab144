"""An exception, as the window tells it."""

import logging
import traceback
from dataclasses import dataclass

from outlierviz.core.errors import MethodError, UserError

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Problem:
    message: str
    details: str = ""
    """The traceback. It is empty for a mistake that the message fully explains."""

    @classmethod
    def of(cls, error: Exception) -> "Problem":
        """Describe an exception, and log it unless it is the user's own mistake."""
        if isinstance(error, UserError):
            return cls(str(error), error.details if isinstance(error, MethodError) else "")
        message = f"Something went wrong ({type(error).__name__}: {error})."
        _log.error(message, exc_info=error)
        return cls(message, "".join(traceback.format_exception(error)))

"""The entry point, which gives each way of failing that is not a bug one line and an exit status.

It imports next to nothing until it can catch a Ctrl-C.
"""

import errno
import io
import sys

from outlierviz.cli.process import Process, release_signals
from outlierviz.core.errors import Cancelled, UserError

_OUT_OF_MEMORY = (
    "Insufficient memory",  # OpenCV
    "std::bad_alloc",
    "can't start new thread",
    "failed to map segment",  # The dynamic loader
    "Cannot allocate memory",
)


def _is_out_of_memory(error: BaseException | None) -> bool:
    """Libraries report it in their own ways, and often as the cause of another error."""
    while error is not None:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
            return True
        if any(words in str(error) for words in _OUT_OF_MEMORY):
            return True
        error = error.__cause__
    return False


def _run(arguments: list[str] | None, process: Process) -> tuple[str, int]:
    """Run the command. Returns the message of its failure, if any, and the exit status."""
    import click

    from outlierviz.cli.group import outlierviz
    from outlierviz.core.threads import task

    try:
        with task(stop=lambda: bool(process.stop_signal)):
            outlierviz.main(arguments, "outlierviz", standalone_mode=False)
    except click.ClickException as error:
        return f"{error.format_message()} See --help.", error.exit_code
    except click.Abort:
        raise Cancelled from None
    except UserError as error:
        if process.stop_signal or _is_out_of_memory(error):
            raise
        from outlierviz.core.text import option_for

        return f"{error} See {option_for(error.setting)}." if error.setting else str(error), 1
    if lost := process.output_error():
        return f"The standard output could not be written ({lost.strerror}): send it elsewhere.", 1
    return "", 0


def main(arguments: list[str] | None = None) -> None:
    """Run the command in `arguments`. With none, take the process over and run its own command line."""
    process = Process()
    try:
        if arguments is None:
            process.take_over()
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        message, status = _run(arguments, process)
    except (Exception, KeyboardInterrupt, Cancelled) as error:
        # A library that is interrupted while it loads may raise any error.
        if process.stop_signal or isinstance(error, KeyboardInterrupt | Cancelled):
            message, status = "stopped.", 128 + (process.stop_signal or 2)
        elif _is_out_of_memory(error):
            message, status = (
                "The memory ran out: use a smaller --size, fewer --jobs or a smaller gallery.",
                1,
            )
        else:
            raise
    finally:
        if arguments is None:
            release_signals()
    if status:
        print(f"outlierviz: {' '.join(message.splitlines())}", file=sys.stderr)
        sys.exit(status)

"""Logging to standard error: readable on a terminal, JSON otherwise, never a user's content."""

import logging
import sys
import traceback

# structlog loads rich if it can: 5 MiB, for a kind of traceback that is never shown here.
sys.modules.setdefault("rich", None)  # type: ignore[arg-type]
import structlog  # noqa: E402
from structlog.typing import EventDict, Processor  # noqa: E402

if sys.modules["rich"] is None:
    del sys.modules["rich"]


def _locate_exception(_logger: object, _level: str, event: EventDict) -> EventDict:
    """Log an exception's type and frames, but not its message, which may quote a trace."""
    raised = event.pop("exc_info", None)
    error = sys.exception() if raised is True else raised[1] if type(raised) is tuple else raised
    if isinstance(error, BaseException):
        frames = "".join(traceback.format_tb(error.__traceback__))
        event["exception"] = f"{frames}{type(error).__qualname__}"
    event.pop("color_message", None)
    return event


def configure(level: str = "info") -> None:
    """Send Tidegauge's events, and its libraries' warnings, through one renderer."""
    shared: list[Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", utc=True),
        _locate_exception,
    ]
    renderer: Processor = (
        structlog.dev.ConsoleRenderer(sort_keys=False)
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(processor=renderer, foreign_pre_chain=shared)
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("tidegauge").setLevel(level.upper())
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )

"""Logs as JSON lines on standard error, for the API and the workers alike."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from tilewalk_store.keys import PREFIX
from tilewalk_store.settings import Settings

KEY = re.compile(PREFIX + "[0-9a-f]{16,}")

_subject: ContextVar[dict[str, object]] = ContextVar("subject")


@contextmanager
def about(**fields: object) -> Iterator[None]:
    """Add `fields` to every line that this thread or task logs in the block."""
    token = _subject.set(_subject.get({}) | fields)
    try:
        yield
    finally:
        _subject.reset(token)


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **_subject.get({}),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        # Nothing logs a key on purpose, but an exception can quote whatever a caller sent.
        return KEY.sub("[key]", json.dumps(line, default=str))


def configure(settings: Settings) -> None:
    """Tilewalk logs at the level set; libraries, only their warnings and errors."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in ("tilewalk_api", "tilewalk_worker", "tilewalk_store"):
        logging.getLogger(package).setLevel(settings.log_level.upper())

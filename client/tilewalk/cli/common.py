"""What commands share: options, printing, and turning errors into exit codes."""

import atexit
import gc
import io
import json
import os
import sys
import threading
from typing import TYPE_CHECKING, Any

import click

from tilewalk._sign_in import saved_sign_in
from tilewalk._text import printable
from tilewalk.errors import InvalidInput, NoResult, ServiceError, TilewalkError, Unreachable

if TYPE_CHECKING:
    from tilewalk import Client

EXIT_CODES = {NoResult: 1, InvalidInput: 2, ServiceError: 3, Unreachable: 4}
INTERRUPTED = 130
LOCAL_SERVICE = "http://127.0.0.1:8000"


class Commands(click.Group):
    """Shows a user's mistake as a message and an exit code."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        """Windows would write to a file or a pipe in a code page, which lacks most letters."""
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        atexit.register(gc.freeze)  # or exiting would search every module for garbage
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TilewalkError as error:
            faults = error.errors if isinstance(error, InvalidInput) else [("", str(error))]
            for field, text in faults:
                warn(f"Error: {field}: {text}" if field else f"Error: {text}")
            ctx.exit(next((n for kind, n in EXIT_CODES.items() if isinstance(error, kind)), 1))
        except OSError as error:
            if error.filename is None:
                raise
            warn(f"Error: {error.filename}: {error.strerror}")
            ctx.exit(EXIT_CODES[InvalidInput])
        except KeyboardInterrupt:
            warn("Interrupted.")
            if any(thread.name.startswith("tilewalk_") for thread in threading.enumerate()):
                os._exit(INTERRUPTED)  # an ordinary exit would wait for the compiler to finish
            ctx.exit(INTERRUPTED)


def say(text: str) -> None:
    """Lines for people, on standard output, even on a terminal that has no Greek letters."""
    encoding = sys.stdout.encoding or "utf-8"
    lines = "\n".join(map(printable, text.rstrip("\n").split("\n")))
    click.echo(lines.encode(encoding, "backslashreplace").decode(encoding))


def warn(line: str) -> None:
    click.echo(printable(line), err=True)


def say_json(data: Any) -> None:
    click.echo(json.dumps(data))


def connect(server: str) -> "Client":
    from tilewalk import Client

    kept = saved_sign_in()
    key = kept.get("key") if server.rstrip("/") == kept.get("server") else None
    return click.get_current_context().with_resource(Client(server, key))


def _changes(_ctx: click.Context, _param: click.Parameter, texts: tuple[str, ...]) -> Any:
    from tilewalk_grader.files.documents import parse_yaml

    changes: dict[str, Any] = {}
    for text in texts:
        path, _, value = map(str.strip, text.partition("="))
        if not (path and value):
            raise InvalidInput("--set", f"{text!r} must look like algorithm.alpha=0.1")
        changes.pop(path, None)  # so that changes apply in the order given
        try:
            changes[path] = value if path == "name" or value[0] == "#" else parse_yaml(value)
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"--set {path}", str(error)) from None
    return changes


set_option = click.option(
    "--set",
    "changes",
    multiple=True,
    metavar="PATH=VALUE",
    callback=_changes,
    help="Change a setting, as in algorithm.alpha=0.1. May be repeated.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
optional_server = click.option(
    "--server",
    metavar="URL",
    envvar="TILEWALK_SERVER",
    show_envvar=True,
    help="Have this service do the work, with the key in TILEWALK_KEY.",
)
server_option = click.option(
    "--server",
    metavar="URL",
    envvar="TILEWALK_SERVER",
    show_envvar=True,
    default=lambda: saved_sign_in().get("server", LOCAL_SERVICE),
    show_default=f"the one signed in to, or {LOCAL_SERVICE}",
    help="The service. The key is read from TILEWALK_KEY.",
)

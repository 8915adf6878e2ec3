"""The web page: its own files, and Vega, which comes from inside vl-convert."""

import mimetypes
import subprocess
import sys
import threading
from functools import cache
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

STATIC = Path(__file__).with_name("static")
BUNDLING = """
import sys, vl_convert
sys.stdout.buffer.write(vl_convert.javascript_bundle("export default vegaEmbed;").encode())
"""
LICENCES = STATIC / "licences.txt"
VEGA_NOTICE = b"/*! Vega, Vega-Lite and Vega-Embed. For their licences see licences.txt. */\n"
_bundling = threading.Lock()


def install(app: FastAPI) -> None:
    # Windows may call it plain text, and a browser then refuses the modules.
    mimetypes.add_type("text/javascript", ".js")
    app.add_route("/", lambda _: FileResponse(STATIC / "index.html"), include_in_schema=False)
    app.add_route("/static/vega.js", _vega, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))


def _vega(request: Request) -> Response:
    headers = {"ETag": f'"{version("vl-convert-python")}"', "Cache-Control": "no-cache"}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    with _bundling:
        return Response(_vega_bundle(), headers=headers, media_type="text/javascript")


@cache
def _vega_bundle() -> bytes:
    """From a process of its own, since vl-convert holds the GIL while it works."""
    return VEGA_NOTICE + subprocess.check_output([sys.executable, "-P", "-c", BUNDLING])

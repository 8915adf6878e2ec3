"""Vega-Lite as SVG, PNG or JSON. Run as a script, this file draws from stdin to stdout."""

import subprocess
import sys
from typing import Any, Literal

import orjson
import vl_convert

Format = Literal["svg", "png", "vega-lite"]
MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png", "vega-lite": "application/json"}
PIXELS_PER_POINT = 2
LONGEST_SECONDS = 60


def render(chart: dict[str, Any], format: Format) -> bytes:
    """The chart as the bytes of a file. Nothing is fetched, and the font is built in."""
    if format == "svg":
        return vl_convert.vegalite_to_svg(chart, allowed_base_urls=[]).encode()
    if format == "png":
        return vl_convert.vegalite_to_png(chart, scale=PIXELS_PER_POINT, allowed_base_urls=[])
    return orjson.dumps(chart)


def render_apart(chart: dict[str, Any], format: Format) -> bytes:
    """The same from a process of its own, since vl-convert holds the GIL while it draws."""
    command = [sys.executable, "-P", __file__, format]
    return subprocess.check_output(command, input=orjson.dumps(chart), timeout=LONGEST_SECONDS)


if __name__ == "__main__":
    wanted: Any = sys.argv[1]
    sys.stdout.buffer.write(render(orjson.loads(sys.stdin.buffer.read()), wanted))

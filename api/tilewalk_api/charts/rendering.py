"""Vega-Lite as SVG, PNG or JSON. Run as a script, this file draws from stdin to stdout."""

import subprocess
import sys
from typing import Any, Literal

import orjson
import vl_convert

Format = Literal["svg", "png", "vega-lite"]
MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png"}
PIXELS_PER_POINT = 2
LONGEST_SECONDS = 60


def render(chart: dict[str, Any], format: Format) -> bytes:
    """The chart as the bytes of a file. Nothing is fetched, and the font is built in."""
    if format == "vega-lite":
        return orjson.dumps(chart)
    if format == "svg":
        return vl_convert.vegalite_to_svg(_still(chart), allowed_base_urls=[]).encode()
    return vl_convert.vegalite_to_png(_still(chart), scale=PIXELS_PER_POINT, allowed_base_urls=[])


def _still(view: dict[str, Any]) -> dict[str, Any]:
    """Without the unseen marks that are there for the pointer."""
    return view | {
        name: [_still(each) for each in view[name] if each.get("mark", {}).get("opacity") != 0]
        for name in view.keys() & {"layer", "concat", "hconcat", "vconcat"}
    }


def render_apart(chart: bytes, format: Format) -> bytes:
    """The same of JSON, in a process of its own, since vl-convert holds the GIL while it draws."""
    command = [sys.executable, "-P", __file__, format]
    return subprocess.check_output(command, input=chart, timeout=LONGEST_SECONDS)


if __name__ == "__main__":
    wanted: Any = sys.argv[1]
    sys.stdout.buffer.write(render(orjson.loads(sys.stdin.buffer.read()), wanted))

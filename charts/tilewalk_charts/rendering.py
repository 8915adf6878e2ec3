"""Vega-Lite as SVG, PNG, PDF or JSON."""

from typing import Any, Literal

import orjson

from tilewalk_core.base.errors import InvalidSpec

Format = Literal["svg", "png", "pdf", "vega-lite"]
MEDIA_TYPES = {
    "svg": "image/svg+xml",
    "png": "image/png",
    "pdf": "application/pdf",
    "vega-lite": "application/json",
}
PIXELS_PER_POINT = 2


def render(chart: dict[str, Any], format: Format) -> bytes:
    """The chart as the bytes of a file. Nothing is fetched, and the font is built in."""
    text = orjson.dumps(chart, option=orjson.OPT_SERIALIZE_NUMPY)
    if format == "vega-lite":
        return text
    still = _still(orjson.loads(text))  # with null for NaN
    svg: str = _converter().vegalite_to_svg(still, allowed_base_urls=[])
    return converted(svg.encode(), format)


def converted(svg: bytes, format: Format) -> bytes:
    """A chart that has been laid out as SVG, which is most of the work, in any picture's format."""
    if format == "svg":
        return svg
    if format == "pdf":
        return bytes(_converter().svg_to_pdf(svg.decode()))
    return bytes(_converter().svg_to_png(svg.decode(), scale=PIXELS_PER_POINT))


def _converter() -> Any:
    try:
        import vl_convert
    except ModuleNotFoundError:
        reason = "pictures need vl-convert-python, which has no build for Windows for ARM"
        raise InvalidSpec("format", f"{reason}; use an x64 Python there, or vega-lite") from None
    return vl_convert


def _still(view: dict[str, Any]) -> dict[str, Any]:
    """Without the unseen marks that are there for the pointer."""
    return view | {
        name: [_still(each) for each in view[name] if each.get("mark", {}).get("opacity") != 0]
        for name in view.keys() & {"layer", "concat", "hconcat", "vconcat"}
    }

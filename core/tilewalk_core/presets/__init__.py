"""The registry of presets."""

from tilewalk_core.presets import exact, lecture
from tilewalk_core.presets.base import Preset

PRESETS: dict[str, Preset] = {preset.name: preset for preset in (*lecture.PRESETS, *exact.PRESETS)}

"""The registry of presets."""

from tilewalk_core.presets import control, coursera, credit, exact, lecture
from tilewalk_core.presets.base import Preset

PRESETS: dict[str, Preset] = {
    preset.name: preset
    for module in (lecture, exact, control, credit, coursera)
    for preset in module.PRESETS
}

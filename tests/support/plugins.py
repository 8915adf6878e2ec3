"""The example of a package that adds parts, without installing it for everyone."""

import os
from pathlib import Path

PLUGIN = Path(__file__).parents[2] / "examples" / "plugin"


def installed(folder, *more_entry_points):
    """The variables under which a new process finds it."""
    (record := folder / "packages" / "tilewalk_emphatic-0.1.0.dist-info").mkdir(parents=True)
    (record / "METADATA").write_text("Name: tilewalk-emphatic\nVersion: 0.1.0\n")
    lines = "[tilewalk.parts]", "emphatic = tilewalk_emphatic", *more_entry_points
    (record / "entry_points.txt").write_text("\n".join(lines))
    return {"PYTHONPATH": os.pathsep.join([str(record.parent), str(PLUGIN)])}

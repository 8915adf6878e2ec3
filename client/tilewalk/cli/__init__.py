"""The `tilewalk` command. Commands import what they need when they run, so `--help` is quick."""

import click

from tilewalk.cli import keys, serving

COMMANDS = (
    serving.serve,
    serving.worker,
    keys.keys,
)


@click.group(commands=list(COMMANDS), context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tilewalk")
def main() -> None:
    """Run, trace and grade reinforcement-learning experiments."""

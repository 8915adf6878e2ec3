"""Commands that work from a spec, here or on a service."""

from pathlib import Path
from types import ModuleType
from typing import Any

import click

import tilewalk
from tilewalk.cli.common import (
    connect,
    json_option,
    optional_server,
    say,
    say_json,
    set_option,
    warn,
)
from tilewalk.cli.saving import Files, compare_option, plot_option, save_options, say_comparison
from tilewalk_core.base.garbage import collection_paused

Changes = dict[str, Any]


@click.command()
@click.argument("spec")
@set_option
@save_options
@optional_server
@click.option("--detach", is_flag=True, help="With --server: print the id, and do not wait.")
@compare_option
@json_option
def run(
    spec: str,
    changes: Changes,
    server: str | None,
    detach: bool,
    compare: bool,
    as_json: bool,
    **files: Any,
) -> None:
    """Run an experiment and print its summary.

    SPEC is a preset, such as figure-9.1, or a JSON, YAML or TOML file.
    """
    from tilewalk._specs import preset_named

    wanted = Files(**files)
    if (preset := preset_named(spec)) and preset.type == "analysis":
        if (
            detach
            or wanted.curves
            or wanted.weights
            or wanted.animation
            or wanted.chart
            or wanted.metric
        ):
            raise click.UsageError(f"{preset.name} is an analysis; use --plot or --json")
        _analyse(spec, changes, wanted.plot, server, as_json)
    elif detach:
        if not server or wanted:
            raise click.UsageError("--detach needs --server, and saves no files; export does")
        experiment = connect(server).submit(spec, changes)
        say_json(experiment.json) if as_json else say(experiment.id)
    else:
        if wanted.plot and not server:
            with collection_paused():
                from tilewalk._local import check_plot
            check_plot(spec, changes, chart=wanted.chart, metric=wanted.metric)
        result = _place(server).run(spec, changes)
        if result.id:
            warn(f"Stored as {result.id}")
        if compare:
            say_comparison(result, as_json)
        elif as_json:
            state = {"id": result.id, "status": "succeeded"}
            say_json(state | {"spec": result.spec, "summary": result.summary})
        else:
            say(repr(result))
        wanted.save(result)


@click.command()
@click.argument("spec")
@set_option
@click.option(
    "--output",
    "-o",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    help="A folder for the table, the pictures and the curves.",
)
@json_option
def study(spec: str, changes: Changes, output: Path | None, as_json: bool) -> None:
    """Tune several methods, and compare the winners on fresh seeds.

    SPEC is a JSON, YAML or TOML file.
    """
    if output:  # now, before there is work to lose
        output.mkdir(parents=True, exist_ok=True)
    done = tilewalk.study(spec, changes)
    say_json(done.json) if as_json else say(repr(done))
    if output:
        done.save(output)


@click.command()
@click.argument("spec")
@set_option
@optional_server
@json_option
def trace(spec: str, changes: Changes, server: str | None, as_json: bool) -> None:
    """Print every update that an algorithm makes.

    SPEC is a file, with episodes to replay or a number to sample; or a preset, of which one
    episode is sampled.
    """
    traced = _place(server).trace(spec, changes)
    say_json(traced.json) if as_json else say(str(traced))


@click.command()
@click.argument("spec")
@set_option
@plot_option
@optional_server
@json_option
def analyse(
    spec: str, changes: Changes, plot: Path | None, server: str | None, as_json: bool
) -> None:
    """Solve a finite environment exactly.

    SPEC is a preset or a file. An experiment's spec gives the answers that it should approach.
    """
    _analyse(spec, changes, plot, server, as_json)


@click.command()
@click.argument("name", required=False)
@json_option
def presets(name: str | None, as_json: bool) -> None:
    """List the book's figures, or print one's spec."""
    import json

    from tilewalk._tables import presets_text

    if name:
        click.echo(json.dumps(tilewalk.load_spec(name), indent=2))
    elif as_json:
        say_json([vars(preset) for preset in tilewalk.presets()])
    else:
        say(presets_text(tilewalk.presets()))


def _analyse(
    spec: str, changes: Changes, plot: Path | None, server: str | None, as_json: bool
) -> None:
    from tilewalk._tables import analysis_text

    analysis = _place(server).analyse(spec, changes)
    say_json(analysis.json) if as_json else say(analysis_text(analysis.json))
    if plot:
        analysis.save_plot(plot)


def _place(server: str | None) -> "tilewalk.Client | ModuleType":
    return connect(server) if server else tilewalk

"""Commands that run the service."""

from pathlib import Path

import click


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option("--data-dir", type=click.Path(file_okay=False, path_type=Path))
def serve(host: str, port: int, data_dir: Path | None) -> None:
    """Migrate the database and serve the API."""
    import uvicorn

    from tilewalk_api.app import create_app
    from tilewalk_store.settings import Settings

    settings = Settings(data_dir=data_dir) if data_dir else Settings()
    click.echo(f"Tilewalk is at http://{host}:{port}/")
    uvicorn.run(create_app(settings), host=host, port=port, log_level="warning")


@click.command()
@click.option("--small-only", is_flag=True, help="Keep this worker for small jobs and grading.")
def worker(small_only: bool) -> None:
    """Run a Celery worker."""
    from tilewalk_store.settings import Settings
    from tilewalk_worker.cluster import run_worker

    settings = Settings()
    if not (settings.database_url and settings.broker_url):
        raise click.ClickException("set TILEWALK_DATABASE_URL and TILEWALK_BROKER_URL")
    run_worker(settings, ["small"] if small_only else ["small", "large"])

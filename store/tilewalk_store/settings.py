"""The service's settings, read from `TILEWALK_…` environment variables."""

import os
from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import Field, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from tilewalk_core.limits import Limits


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="TILEWALK_", env_nested_delimiter="__", env_ignore_empty=True
    )

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("tilewalk"))
    database_url: str | None = Field(None, repr=False)
    broker_url: str | None = Field(None, repr=False)
    workers: int = Field(default_factory=_cores, ge=1)
    lease_seconds: float = Field(10.0, ge=1)
    max_attempts: int = Field(10, ge=3)
    small_job_seconds: float = Field(1.0, gt=0)
    require_keys: bool = False
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    retention_days: float | None = Field(None, gt=0)
    limits: Limits = Limits()

    @field_validator("broker_url")
    @classmethod
    def _workers_share_a_database(cls, url: str | None, info: ValidationInfo) -> str | None:
        if url and not info.data.get("database_url"):
            raise ValueError("set TILEWALK_DATABASE_URL too, or no worker could see the jobs")
        return url

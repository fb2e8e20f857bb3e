"""Settings: flags win over the environment, which wins over the TOML file. None are needed."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, HttpUrl, ValidationError, model_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from tidegauge.clock import MINUTE
from tidegauge.config.apps import AppSettings
from tidegauge.config.judges import JudgeSettings
from tidegauge.config.limits import Limits, Retention
from tidegauge.config.notify import NotifySettings, Receiver
from tidegauge.config.plans import PlanSettings
from tidegauge.config.prices import Price
from tidegauge.config.scores import ScoreSettings
from tidegauge.config.section import Duration, Lowered
from tidegauge.errors import InputError, explain

__all__ = ["AppSettings", "Settings", "load_settings"]

_DEFAULT_APP = AppSettings()


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TIDEGAUGE_", extra="forbid", frozen=True)

    database: str = "sqlite:///tidegauge.db"
    host: str = "127.0.0.1"
    port: int = Field(4318, ge=0, le=65535)
    grpc_port: int = Field(0, ge=0, le=65535)  # 0 is off.
    no_auth: bool = False
    log_level: Annotated[Literal["debug", "info", "warning", "error"], Lowered] = "info"
    settle_after: Duration = 2 * MINUTE
    public_url: HttpUrl | None = None
    mask: tuple[Annotated[Literal["email", "phone", "card", "secret"], Lowered], ...] = ()
    retention: Retention = Retention()
    limits: Limits = Limits()
    apps: dict[str, AppSettings] = {}
    plans: dict[str, PlanSettings] = {}
    judges: dict[str, JudgeSettings] = {}
    prices: dict[str, Price] = {}
    scores: dict[str, ScoreSettings] = {}
    notify: tuple[NotifySettings, ...] = ()

    @model_validator(mode="after")
    def _plans_name_their_apps_judge(self) -> Self:
        for name, plan in self.plans.items():
            if len(plan.judges) > 1:
                raise ValueError(f"plans.{name}.stratify_by: a plan draws from one judge's sample")
            for judge in plan.judges:
                if judge not in self.judges or self.judges[judge].app != plan.app:
                    raise ValueError(f"plans.{name}.stratify_by: {plan.app} has no judge {judge!r}")
        return self

    @property
    def receivers(self) -> list[Receiver]:
        return [*self.notify, *(plan.webhook for plan in self.plans.values() if plan.webhook)]

    def link(self, path: str) -> str:
        """The address of one of the service's pages, for people elsewhere."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        own = f"http://{f'[{host}]' if ':' in host else host}:{self.port}"
        return str(self.public_url or own).rstrip("/") + path

    def app(self, name: str) -> AppSettings:
        return self.apps.get(name, _DEFAULT_APP)

    def judge(self, name: str) -> JudgeSettings:
        if name not in self.judges:
            known = ", ".join(self.judges) or "none"
            raise InputError(f"the settings have no judge {name!r}, but: {known}", "unknown_judge")
        return self.judges[name]

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}", "invalid_file") from error


def load_settings(path: Path | None = None, **flags: object) -> Settings:
    """A flag of None was not given."""
    try:
        settings = Settings(**(read_toml(path) if path else {}))
    except ValidationError as error:
        raise InputError(f"settings: {explain(error.errors())}", "invalid_settings") from error
    return settings.model_copy(update={k: v for k, v in flags.items() if v is not None})

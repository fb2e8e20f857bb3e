"""`[[notify]]`: where alerts are sent."""

import hashlib
from functools import cached_property
from typing import Annotated, Literal

from pydantic import HttpUrl

from tidegauge.config.section import Lowered, Section


class Receiver(Section):
    kind: Annotated[Literal["webhook", "alertmanager", "slack"], Lowered] = "webhook"
    url: HttpUrl
    secret_env: str | None = None

    @cached_property
    def key(self) -> str:
        """Names it in the database and in logs. A URL may itself be a secret."""
        digest = hashlib.blake2b(str(self.url).encode(), digest_size=4).hexdigest()
        return f"{self.kind}:{self.url.host}:{digest}"


class NotifySettings(Receiver):
    apps: tuple[str, ...] | None = None
    environments: tuple[str, ...] | None = None

    def wants(self, app: str, environment: str) -> bool:
        return (self.apps is None or app in self.apps) and (
            self.environments is None or environment in self.environments
        )

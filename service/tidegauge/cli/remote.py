"""A running service, for commands that have its URL and no database.

Its faults are raised as the errors that a database would give, so messages and exit statuses agree.
"""

import os
from contextlib import suppress
from typing import Annotated, Any, Self, TypeVar

import httpx
import pydantic_core
import typer
from pydantic import BaseModel, TypeAdapter, ValidationError

from tidegauge.errors import InputError, UnavailableError

_KEY = "TIDEGAUGE_API_KEY"
_TIMEOUT = httpx.Timeout(120, connect=10)
_T = TypeVar("_T")

Url = Annotated[
    str | None,
    typer.Option(
        "--url",
        metavar="URL",
        envvar="TIDEGAUGE_URL",
        help=f"Ask the service at this address, with the key in {_KEY}.",
    ),
]


class _Problem(BaseModel):
    status: int
    code: str
    detail: str


class Remote:
    """Paths are below /api/v1/, with their names quoted. A parameter of None is left out."""

    def __init__(self, url: str) -> None:
        self.url = _address(url)
        self._key = os.environ.get(_KEY, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{_KEY} holds characters that no key has", "unauthenticated")
        self._http = httpx.Client(
            base_url=f"{self.url}/api/v1/",
            headers={"authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=_TIMEOUT,
            follow_redirects=False,  # The key goes only where the user sent it.
        )

    def get(self, path: str, kind: type[_T], /, **params: Any) -> _T:
        return self._ask("GET", path, kind, params)

    def post(self, path: str, kind: type[_T], body: object, /, **params: Any) -> _T:
        return self._ask("POST", path, kind, params, pydantic_core.to_json(body))

    def delete(self, path: str, kind: type[_T], /, **params: Any) -> _T:
        return self._ask("DELETE", path, kind, params)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(
        self, method: str, path: str, kind: type[_T], params: dict[str, Any], body: bytes = b""
    ) -> _T:
        given = {name: value for name, value in params.items() if value is not None}
        headers = {"content-type": "application/json"} if body else {}
        try:
            reply = self._http.request(method, path, params=given, content=body, headers=headers)
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            raise UnavailableError(f"no answer from {self.url}: {cause}") from error
        if not reply.is_success:
            raise self._fault(reply)
        try:
            return TypeAdapter(kind).validate_json(reply.content or b"null")
        except ValidationError as error:
            raise self._stranger(reply) from error

    def _fault(self, reply: httpx.Response) -> Exception:
        if reply.has_redirect_location:
            target = reply.headers["location"].partition("/api/v1/")[0]
            return UnavailableError(f"{self.url} redirects to {target!r}: give the final address")
        try:
            problem = _Problem.model_validate_json(reply.content)
        except ValidationError:
            return self._stranger(reply)
        if reply.is_server_error or reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
            return UnavailableError(f"{self.url} answered {reply.status_code}: {problem.detail}")
        match problem.code:
            case "not_found" | "method_not_allowed":
                return self._stranger(reply)
            case "unauthenticated":
                cause = "does not know this key" if self._key else "needs a key"
                detail = f"{self.url} {cause}: set {_KEY} to one from `tidegauge keys create`"
            case "wrong_scope":
                detail = (
                    f"{problem.detail}: set {_KEY} to such a key, or check the path of {self.url}"
                )
            case _:
                detail = problem.detail
        return InputError(detail, problem.code)

    def _stranger(self, reply: httpx.Response) -> UnavailableError:
        return UnavailableError(
            f"{self.url} answered {reply.status_code}, but not as Tidegauge does: check the URL,"
            " that the service is up, and that it has the version of this command"
        )


def _address(url: str) -> str:
    """The message never repeats the URL, which may be a database's, with its password."""
    with suppress(httpx.InvalidURL, UnicodeError):
        parts = httpx.URL(url.strip())
        is_web = parts.scheme in ("http", "https") and parts.host and (parts.port or 0) < 1 << 16
        if is_web and not (parts.userinfo or parts.query or parts.fragment):
            return str(parts).rstrip("/?#").removesuffix("/api/v1")
    raise InputError(
        "--url (TIDEGAUGE_URL) must be the service's address, like http://127.0.0.1:4318,"
        f" with no query or password; the key goes in {_KEY}",
        "invalid_url",
    )

"""Where a chat server takes calls, how it wants its key, and its errors with the key left out."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

import orjson

from tidegauge.outgoing import Reply

_CHAT = "/chat/completions"
_WEB_TOKEN = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w-]+")
_CHARACTERS_KEPT = 300
_SHORTEST_SECRET = 6


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    key: str | None = field(repr=False)

    @property
    def url(self) -> str:
        """Azure's portal shows the whole address, with the path's end and a query."""
        address = urlsplit(self.base_url)
        return address._replace(path=address.path.rstrip("/").removesuffix(_CHAT) + _CHAT).geturl()

    @property
    def headers(self) -> dict[str, str]:
        """Azure wants a key in `api-key`, and an Entra ID token as a bearer's."""
        if not self.key:
            return {}
        bearer, azure = {"authorization": f"Bearer {self.key}"}, {"api-key": self.key}
        if _WEB_TOKEN.fullmatch(self.key):
            return bearer
        if "api-version" in self._query:
            return azure
        # Groq and others have `/openai/v1` too, and read only the bearer's.
        return bearer | azure if "/openai/" in urlsplit(self.url).path else bearer

    def masked(self, text: str) -> str:
        """Some gateways take their key in the URL, and servers repeat what they refuse."""
        queried = (value for name, value in self._query.items() if name != "api-version")
        secrets = [value for value in queried if len(value) >= _SHORTEST_SECRET]
        for each in filter(None, [self.key, urlsplit(self.base_url).password, *secrets]):
            text = text.replace(each, "…")
        return text

    def complaint(self, reply: Reply) -> str:
        """The server's own words for an error, in one short line."""
        try:
            said = _message(orjson.loads(reply.body))
        except (ValueError, RecursionError):
            said = reply.text
        opening = self.masked(said)[: 10 * _CHARACTERS_KEPT]
        printable = "".join(each if each.isprintable() else " " for each in opening)
        return " ".join(printable.split())[:_CHARACTERS_KEPT].rstrip(".")

    def account_of(self, reply: Reply) -> str:
        """What came instead of a chat completion."""
        lack = " with no chat completion" if reply.is_success else ""
        said = self.complaint(reply)
        return f"its server answered {reply.headline}{lack}" + (f": {said}" if said else "")

    @property
    def _query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.base_url).query))


def _message(body: object) -> str:
    """Gemini wraps its error in a list, and a server made with FastAPI says `detail`."""
    if isinstance(body, list):
        return _message(body[0]) if body else ""
    if isinstance(body, dict):
        inside = (_message(body.get(name)) for name in ("message", "error", "detail", "msg"))
        return next(filter(None, inside), "")
    return body if isinstance(body, str) else ""

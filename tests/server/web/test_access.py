import asyncio
import re

import httpx
import pytest

from tests.support.command import cli
from tests.support.revisits import draw
from tests.support.samples import answer
from tests.support.service import serving
from tidegauge.access import keys
from tidegauge.access.keys import KeyScope
from tidegauge.errors import InputError
from tidegauge.server import app

OWN = {"origin": "http://127.0.0.1"}
PUBLIC = re.compile("/healthz|/readyz|/sign-|/respond/")
ALLOWED = {
    "ingest": "POST (/v1/.*|/api/v1/(traces|feedback))$|.* /api/public/",
    "read": "GET (?!/api/public/|.*/(review|sheet|invitations|new)$)|POST /api/v1/gate",
    "review": "GET (?!/api/public/|.*/invitations$)|POST .*(gate|revisits)"
    "|(POST|DELETE) /api/v1/suites/|POST /cases/",
    "admin": "",
}


@pytest.fixture
def key(lite, monkeypatch):
    monkeypatch.setattr("tidegauge.access.keyring.Keyring.is_stale", True)

    def key(scope):
        secret = keys.new_secret()
        lite.runtime.database.transact(
            lambda db: keys.register(db, secret, KeyScope(scope), "", lite.clock())
        )
        return secret

    return key


def bearer(secret):
    return {"authorization": f"Bearer {secret}"}


def every_route():
    modules = [module for module in vars(app).values() if hasattr(module, "router")]
    routes = [route for module in modules for route in module.router.routes]
    found = [(method, re.sub(r"{.*?}", "x", r.path)) for r in routes for method in r.methods]
    return [*found, ("GET", "/openapi.json")]


def test_no_route_answers_without_the_right_key(lite, key):
    secrets = {scope: key(scope) for scope in ALLOWED}
    assert len(every_route()) > 45
    for method, path in every_route():
        if PUBLIC.match(path):
            continue
        for headers in ({}, bearer("tg_wrong"), {"cookie": "tidegauge_session=forged"} | OWN):
            assert lite.http.request(method, path, headers=headers).status_code == 401, path
        for scope, secret in secrets.items():
            status = lite.http.request(method, path, headers=bearer(secret)).status_code
            is_allowed = bool(re.match(ALLOWED[scope], f"{method} {path}"))
            assert (status not in (401, 403)) == is_allowed, (scope, method, path)
    assert lite.http.get("/readyz").is_success


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://127.0.0.1:8080"},
        {"origin": "null"},
        {"host": "rebound.example"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "script"},
    ],
)
def test_a_foreign_page_can_neither_read_nor_write_an_open_service(lite, headers):
    assert lite.http.get("/api/v1/traces", headers=headers).status_code == 403
    assert lite.http.post("/api/v1/traces", json=answer(), headers=headers).status_code == 403
    assert lite.get("traces")["traces"] == []


def test_a_browser_signs_in_is_safe_from_forged_requests_and_signs_out(lite, key):
    secret = key("admin")
    asked = lite.http.get("/traces?app=desk", headers={"accept": "text/html"})
    assert (asked.status_code, 'value="/traces?app=desk"' in asked.text) == (401, True)
    assert lite.http.post("/sign-in", data={"key": key("ingest")}).status_code == 403
    reply = lite.http.post("/sign-in", data={"key": secret, "then": "//elsewhere.example"})
    assert str(reply.url) == "http://127.0.0.1/"
    cookie = reply.history[0].headers["set-cookie"]
    assert ("HttpOnly" in cookie, secret in cookie) == (True, False)
    for headers in ({}, {"origin": "http://elsewhere.example"}):
        assert lite.http.delete("/api/v1/traces/x", headers=headers).status_code == 403
    assert lite.http.delete("/api/v1/traces/x", headers=OWN).is_success
    lite.http.post("/sign-out", headers=OWN)
    assert lite.http.get("/", headers={"cookie": cookie.partition(";")[0]}).status_code == 401


def test_a_session_ends_with_its_key_or_its_time(lite, key, clock):
    for end in ("revoke", "wait"):
        secret = key("read")
        assert lite.http.post("/sign-in", data={"key": secret}).is_success
        if end == "revoke":
            lite.runtime.database.transact(lambda db, s=secret: keys.revoke(db, s, clock()))
        else:
            clock.advance(days=15)
        assert lite.http.get("/").status_code == 401


def test_a_key_takes_effect_on_a_running_service_and_is_stored_hashed(tmp_path):
    refused = cli("serve", "--host", "0.0.0.0", cwd=tmp_path)
    assert (refused.returncode, "keys create" in refused.stderr) == (2, True)
    with serving("serve", cwd=tmp_path) as api:
        api.send(answer())
        [secret] = cli("keys", "create", "--scope", "read", cwd=tmp_path).stdout.splitlines()
        assert api.http.get("/metrics").status_code == 401
        assert api.http.get("/metrics", headers=bearer(secret)).is_success
        assert not any(secret.encode() in file.read_bytes() for file in tmp_path.iterdir())
        cli("keys", "revoke", secret, cwd=tmp_path)
        assert api.http.get("/metrics", headers=bearer(secret)).status_code == 401
        assert api.http.get("/metrics").status_code == 401


def test_a_key_in_a_file_is_made_once(tmp_path):
    (tmp_path / "key").touch()  # As a first attempt that was cut off leaves it.
    for _ in range(2):
        made = cli("keys", "create", "--scope", "read", "--file", "key", cwd=tmp_path)
        assert (made.returncode, made.stdout) == (0, "")
    assert cli("keys", "list", cwd=tmp_path).stdout.count("read") == 1
    assert (tmp_path / "key").read_text().startswith("tg_")


def test_a_key_in_a_file_never_gets_another_scope_and_stays_revoked(lite, key, clock):
    secret = key("admin")

    def register(scope):
        return lite.runtime.database.transact(
            lambda db: keys.register(db, secret, scope, "", clock())
        )

    with pytest.raises(InputError, match="already has the scope admin"):
        register(KeyScope.READ)
    revoked_at = clock()
    for _ in range(2):
        lite.runtime.database.transact(lambda db: keys.revoke(db, secret, clock()))
        clock.advance(days=1)
    assert register(KeyScope.ADMIN).revoked_at == revoked_at


def test_a_service_beyond_loopback_stays_closed_if_its_keys_vanish(start, sqlite_url):
    assert start(sqlite_url, host="0.0.0.0").http.get("/metrics").status_code == 401
    assert start(sqlite_url, host="0.0.0.0", no_auth=True).http.get("/metrics").is_success


def test_only_the_files_of_the_sign_in_page_are_public(lite, key):
    key("admin")
    linked = set(re.findall(r"/static/[\w.]+", lite.http.get("/sign-in").text))
    assert {lite.http.get(path).status_code for path in linked} == {200}
    assert lite.http.get("/static/another.js").status_code == 401


def test_a_line_break_after_a_path_does_not_lower_its_scope(start, sqlite_url):
    service = start(sqlite_url, plans={"weekly": {"app": "desk", "respondent": "user"}})
    service.send(answer(), answer())
    revisit, _ = draw(service)
    secret = keys.new_secret()
    service.runtime.database.transact(
        lambda db: keys.register(db, secret, KeyScope.READ, "", service.clock())
    )
    path = f"/api/v1/revisits/{revisit['id']}/invitations%0A"
    assert start(sqlite_url).http.get(path, headers=bearer(secret)).status_code == 422


def test_requests_that_find_the_keys_stale_share_one_look_at_them(lite, monkeypatch):
    keyring, looks = lite.runtime.keyring, []
    monkeypatch.setattr("tidegauge.access.keyring.FRESH_SECONDS", 3600)
    monkeypatch.setattr(keyring, "_fresh_until", 0)
    monkeypatch.setattr(keyring, "refresh", lambda: looks.append(type(keyring).refresh(keyring)))
    with lite.runtime.database.write() as connection:
        keys.register(connection, keys.new_secret(), KeyScope.READ, "", lite.clock())

    async def rush():
        transport = httpx.ASGITransport(app.create_app(lite.runtime))
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as http:
            return await asyncio.gather(*(http.get("/api/v1/alerts") for _ in range(20)))

    assert ({reply.status_code for reply in asyncio.run(rush())}, len(looks)) == ({401}, 1)

"""Wiring: the routes, gauges and jobs of one service, and its start and graceful end."""

import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from functools import partial

import structlog
import uvicorn
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from tidegauge import __version__
from tidegauge.config.section import secret
from tidegauge.errors import InputError
from tidegauge.server.api import (
    alerts,
    erasure,
    gate,
    intake,
    judges,
    langfuse,
    openapi,
    otlp,
    problems,
    rates,
    revisits,
    status,
    suites,
    traces,
)
from tidegauge.server.api.refused import RefusalWatch, noticing_grpc
from tidegauge.server.api.shortcuts import Shortcuts
from tidegauge.server.jobs.runner import Job, Runner
from tidegauge.server.runtime import Runtime
from tidegauge.server.web import (
    cases,
    comparing,
    errors,
    listing,
    metrics,
    on_call,
    responding,
    reviewing,
    sessions,
    signing_in,
)
from tidegauge.server.web import judges as judge_pages
from tidegauge.server.web import revisits as revisit_pages
from tidegauge.server.web import suites as suite_pages
from tidegauge.server.web import traces as trace_pages
from tidegauge.server.web.addresses import DottedNames
from tidegauge.server.web.guard import Guard, is_loopback

_GRACE_SECONDS = 20

log = structlog.get_logger(__name__)


def create_app(runtime: Runtime, jobs: Sequence[Job] = (), notice: str = "") -> FastAPI:
    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        runner = Runner(runtime.database, jobs, runtime.clock)
        async with _grpc_port(runtime):
            runner.start()
            yield
        runner.stop()
        runtime.close()
        log.info("stopped")

    app = FastAPI(
        title="Tidegauge",
        version=__version__,
        summary="Per-layer failure rates for LLM applications, with their sampling frames.",
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own viewers load their scripts from a CDN.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.runtime, app.state.notice = runtime, notice
    for routes in (intake, traces, rates, alerts, revisits, judges, gate, suites, erasure, status):
        app.include_router(routes.router, responses=problems.PROBLEMS)
    pages = on_call, trace_pages, revisit_pages, reviewing, responding, judge_pages, signing_in
    for routes in (
        otlp,
        langfuse,
        metrics,
        listing,
        sessions,
        comparing,
        suite_pages,
        cases,
        *pages,
    ):
        app.include_router(routes.router)
    app.mount("/static", StaticFiles(packages=[("tidegauge.server.web", "static")]))
    problems.install(app)
    errors.install(app)
    app.add_middleware(DottedNames)
    app.add_middleware(Shortcuts, routers=(intake.router, otlp.router))
    app.add_middleware(Guard, runtime=runtime)
    app.add_middleware(RefusalWatch, runtime=runtime)
    app.openapi = partial(openapi.document, app)  # type: ignore[method-assign]
    return app


def _grpc_port(runtime: Runtime) -> AbstractAsyncContextManager[None]:
    if not runtime.settings.grpc_port:
        return nullcontext()
    from tidegauge.server.api import grpc_port

    return grpc_port.serving(runtime, _GRACE_SECONDS)


def listen(runtime: Runtime) -> socket.socket:
    settings = runtime.settings
    for receiver in settings.receivers:
        if receiver.secret_env:
            secret(receiver.secret_env)
    if not (is_loopback(settings.host) or runtime.keyring.is_locked or settings.no_auth):
        raise InputError(
            f"anyone who reaches {settings.host} could read every trace: make a key with"
            " `tidegauge keys create --scope admin`, or pass --no-auth"
        )
    listener = _bound(settings.host, settings.port)
    if settings.grpc_port:  # gRPC binds it later, and would not say why it cannot.
        _bound(settings.host, settings.grpc_port, " for gRPC").close()
    return listener


def _bound(host: str, port: int, purpose: str = "") -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}{purpose}: {error}") from error


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(runtime: Runtime, listener: socket.socket, jobs: Sequence[Job], notice: str = "") -> None:
    """Run until told to stop; requests that are under way are then finished and committed."""
    config = uvicorn.Config(
        create_app(runtime, jobs, notice),
        http=noticing_grpc(runtime),
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    log.info("serving", url=address(listener), database=str(runtime.database), version=__version__)
    uvicorn.Server(config).run([listener])

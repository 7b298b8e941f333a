"""The lobby over HTTP. docs/web.md gives its limits, and says who may connect."""

import asyncio
import ipaddress
import json
import secrets
import socket
import sys
import time
import webbrowser
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from threading import Thread
from typing import Any

from chinchon_env.display.presenter import presenter_of
from chinchon_env.errors import InputError, printable
from chinchon_env.optional import explain_missing_library
from chinchon_env.spec.registry import find_game

from ..page import art_of, rendered
from .lobby import IDLE_SECONDS, Lobby, Sitting

with explain_missing_library():
    import uvicorn
    from anyio import CapacityLimiter, to_thread
    from starlette.applications import Starlette
    from starlette.exceptions import HTTPException
    from starlette.requests import Request
    from starlette.responses import HTMLResponse, JSONResponse, Response
    from starlette.routing import Mount, Route

MAX_MESSAGE = 4_096
_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Frame-Options": "DENY",
}
_SLOW_AT_ONCE = 64


class Site:
    """The routes of a `lobby`, which answer only to the host `names`; with `by_address`, also to
    any IP address, since no other site can go by one of this machine's."""

    def __init__(self, lobby: Lobby, names: set[str], by_address: bool) -> None:
        self._lobby, self._names, self._by_address = lobby, names, by_address
        games = [find_game(name) for name in lobby.setup["games"]]
        art = {k: v for g in games for k, v in art_of(g, presenter_of(g).cards).items()}
        self._page = rendered("web/play", art, lobby.setup, "web/setup.js")
        self._quick, self._reviews = CapacityLimiter(1), CapacityLimiter(1)
        self._slow = CapacityLimiter(_SLOW_AT_ONCE)
        # Each thread that makes tables gets a heap of its own, which the process never gives back.
        self._opening = CapacityLimiter(1)

    def app(self, prefix: str) -> Starlette:
        handlers: dict[str, Callable[..., Any]] = {
            "GET /": self._home,
            "POST /tables": self._open,
            "GET /tables/{key}": self._look,
            "POST /tables/{key}/step": self._step,
            "POST /tables/{key}/hint": self._hint,
            "POST /tables/{key}/leave": self._leave,
            "GET /tables/{key}/review": self._review,
        }
        routes = [
            Route(path, self._guarded(handler), methods=[method])
            for request, handler in handlers.items()
            for method, path in [request.split()]
        ]
        return Starlette(routes=[Mount(prefix, routes=routes)], lifespan=self._tidying)

    def _guarded(self, handler: Callable[..., Any]) -> Callable[[Request], Any]:
        async def endpoint(request: Request) -> Response:
            try:
                self._check_source(request)
                asked = await _message(request) if request.method == "POST" else {}
                if "key" not in request.path_params:
                    answer = await handler(asked)
                else:
                    answer = await self._at_table(request.path_params["key"], handler, asked)
            except HTTPException as refusal:
                answer = JSONResponse({"error": refusal.detail}, refusal.status_code)
            except InputError as mistake:
                answer = JSONResponse({"error": printable(str(mistake))}, 400)
            response = answer if isinstance(answer, Response) else JSONResponse(answer)
            response.headers.update(_HEADERS)
            return response

        return endpoint

    def _check_source(self, request: Request) -> None:
        host = request.headers.get("host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if name not in self._names and not (self._by_address and _address(name)):
            raise HTTPException(403, "this server does not go by that name")
        if request.headers.get("origin", f"http://{host}").partition("://")[2].lower() != host:
            raise HTTPException(403, "the request comes from another site")

    async def _at_table(self, key: str, handler: Callable[..., Any], asked: dict[str, Any]) -> Any:
        """One request at a time, so that none can look at a frame while it is held back."""
        if sitting := self._lobby.sittings.get(key):
            async with sitting.lock:
                if key in self._lobby.sittings:
                    sitting.used = time.monotonic()
                    return await handler(asked | {"key": key}, sitting)
        raise HTTPException(404, "that table is gone")

    async def _home(self, asked: dict[str, Any]) -> Response:
        return HTMLResponse(self._page)

    async def _open(self, asked: dict[str, Any]) -> Any:
        try:
            table = await _run(self._opening, self._lobby.new_table, asked)
        except InputError:
            raise
        except Exception as error:
            raise _failure(error, "an agent could not take its seat") from None
        sitting = self._lobby.sittings[key := self._lobby.admit(table)]
        return {"key": key, "frame": await self._step({"step": 0}, sitting)}

    async def _look(self, asked: dict[str, Any], sitting: Sitting) -> Any:
        return sitting.table.frame

    async def _step(self, asked: dict[str, Any], sitting: Sitting) -> Any:
        table, action = sitting.table, asked.get("action")
        if not table.allows(asked.get("step"), action):
            raise HTTPException(409, "that move is not due")
        try:
            held = await _run(self._quick if table.is_quick else self._slow, table.step, action)
        except Exception as error:
            held, _ = 0, _failure(error, "a game has ended early")
            table.fail()
        if table.has_ended:
            self._lobby.record(sitting)
        await asyncio.sleep(held)
        return table.frame

    async def _hint(self, asked: dict[str, Any], sitting: Sitting) -> Any:
        if sitting.table.frame["state"] != "decide":
            raise HTTPException(409, "there is nothing to decide")
        try:
            return await _run(self._slow, sitting.table.hint)
        except Exception as error:
            raise _failure(error, "there is no hint") from None

    async def _leave(self, asked: dict[str, Any], sitting: Sitting) -> Any:
        self._lobby.release(asked["key"])
        return {}

    async def _review(self, asked: dict[str, Any], sitting: Sitting) -> Response:
        if sitting.table.frame["state"] != "over":
            raise HTTPException(409, "only a finished game is reviewed")
        try:
            review = sitting.review or await _run(self._reviews, self._lobby.review, sitting.table)
        except Exception as error:
            raise _failure(error, "there is no review") from None
        sitting.review = review
        return HTMLResponse(review)

    @asynccontextmanager
    async def _tidying(self, app: Starlette) -> AsyncIterator[None]:
        async def tidy() -> None:
            while True:
                await asyncio.sleep(IDLE_SECONDS / 100)
                self._lobby.release_idle(IDLE_SECONDS)

        task = asyncio.create_task(tidy())
        yield
        task.cancel()


async def _run(limiter: CapacityLimiter, work: Callable[..., Any], *arguments: Any) -> Any:
    return await to_thread.run_sync(work, *arguments, limiter=limiter, abandon_on_cancel=True)


async def _message(request: Request) -> dict[str, Any]:
    body = b""
    async for part in request.stream():
        if len(body := body + part) > MAX_MESSAGE:
            raise HTTPException(413, f"a message has at most {MAX_MESSAGE:,} bytes")
    with suppress(ValueError, RecursionError):
        if isinstance(message := json.loads(body), dict):
            return message
    raise InputError("a message must be a JSON object")


def _failure(error: Exception, outcome: str) -> HTTPException:
    """The cause is for whoever runs the server: it may name cards, seeds and files."""
    print(
        f"{outcome.capitalize()}: {printable(str(error) or repr(error))}",
        file=sys.stderr,
        flush=True,
    )
    return HTTPException(500, f"{outcome}, as an agent has failed")


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(name)
    return None


def listen(host: str, port: int) -> socket.socket:
    """Take the `port` now, before any agent is loaded."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {cause}. Try --port 0") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(lobby: Lobby, listener: socket.socket, host: str, opens_browser: bool) -> None:
    """Print the link, and serve until Ctrl-C. The games that are then in play are recorded."""
    bound, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(bound)
    name = socket.gethostname() if address.is_unspecified else host
    prefix = "" if address.is_loopback else f"/{secrets.token_urlsafe(16)}"
    names = {name.lower(), "localhost", "127.0.0.1", "::1"}
    app = Site(lobby, names, by_address=not address.is_loopback).app(prefix)
    link = f"http://{f'[{name}]' if ':' in name else name}:{port}{prefix}/"
    print(f"The table is at {link}\nCtrl-C closes it.", flush=True)
    if opens_browser:
        Thread(target=webbrowser.open, args=[link], daemon=True).start()
    config = uvicorn.Config(app, log_level="error", ws="none", timeout_graceful_shutdown=2)
    try:
        uvicorn.Server(config).run([listener])
    finally:
        lobby.release_idle(0)

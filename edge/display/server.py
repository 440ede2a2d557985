"""The web server: the page, its live socket, and its requests to a device."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import msgspec
from aiohttp import web
from yarl import URL

from edge.display.definitions import definitions
from edge.display.exposure import read_password, tls_context
from edge.display.guards import add_headers, same_origin_only
from edge.display.login import Login
from edge.display.relay import Relay
from edge.display.settings import DisplaySettings
from edge.display.viewer import Viewer
from edge.errors import UserError
from edge.mqtt import messages, topics
from edge.mqtt.messages import MAX_REQUEST_BYTES, CommandRequest, HistoryRequest
from edge.mqtt.settings import MqttSettings

STATIC = Path(__file__).parent / "static"
MAX_PAGES = 64


class Routes:
    def __init__(self, relay: Relay, settings: DisplaySettings, device: str | None) -> None:
        self._relay, self._device, self._read_only = relay, device, settings.read_only
        self._setup = definitions() | {
            "device": device,
            "read_only": settings.read_only,
            "login": settings.password_file is not None,
        }

    async def page(self, request: web.Request) -> web.FileResponse:
        return web.FileResponse(STATIC / ("index.html" if request.path == "/" else "login.html"))

    async def setup(self, request: web.Request) -> web.Response:
        return _json(self._setup)

    async def socket(self, request: web.Request) -> web.WebSocketResponse:
        name = request.match_info.get("device", self._device)
        device = None if name is None else self._allowed(name)
        if len(self._relay.viewers) >= MAX_PAGES:
            raise web.HTTPServiceUnavailable(text=f"{MAX_PAGES} pages are open already.")
        socket = web.WebSocketResponse(compress=False, max_msg_size=64)
        await socket.prepare(request)
        if request.transport:
            viewer = Viewer(device, request.transport)
            async with self._relay.showing(viewer):
                await viewer.serve(socket)
        return socket

    async def command(self, request: web.Request) -> web.Response:
        if self._read_only:
            raise web.HTTPForbidden(text="This screen is read-only.")
        return await self._ask(request, CommandRequest)

    async def history(self, request: web.Request) -> web.Response:
        return await self._ask(request, HistoryRequest, client=self._relay.client)

    async def close_pages(self, app: web.Application) -> None:
        for viewer in self._relay.viewers:
            viewer.drop()

    async def _ask(
        self, request: web.Request, kind: type[CommandRequest | HistoryRequest], **ours: str
    ) -> web.Response:
        device = self._allowed(request.match_info["device"])
        try:
            fields = messages.decode(await request.read(), dict) | ours
            question = msgspec.convert(fields | {"id": secrets.token_hex(12)}, kind)
        except (UserError, msgspec.ValidationError) as error:
            raise web.HTTPBadRequest(text=str(error)) from error
        try:
            reply = await self._relay.ask(device, question)
        except UserError as error:
            raise web.HTTPBadGateway(text=str(error)) from error
        if not reply.ok:
            raise web.HTTPConflict(text=reply.error or "The monitor refused.")
        return _json(reply)

    def _allowed(self, name: str) -> str:
        if self._device not in (None, name):
            raise web.HTTPNotFound(text=f"This display shows only {self._device}.")
        try:
            return topics.checked_name(name)
        except UserError as error:
            raise web.HTTPNotFound(text=str(error)) from error


def _json(content: object) -> web.Response:
    return web.Response(body=messages.encode(content), content_type="application/json")


def _application(routes: Routes, settings: DisplaySettings) -> web.Application:
    app = web.Application(
        middlewares=[same_origin_only(settings.names)], client_max_size=MAX_REQUEST_BYTES
    )
    app.on_response_prepare.append(add_headers)
    app.on_shutdown.append(routes.close_pages)
    app.router.add_get("/", routes.page)
    app.router.add_static("/static", STATIC)
    app.router.add_get("/api/setup", routes.setup)
    app.router.add_get("/api/socket", routes.socket)
    app.router.add_get("/api/devices/{device}/socket", routes.socket)
    app.router.add_post("/api/devices/{device}/command", routes.command)
    app.router.add_post("/api/devices/{device}/history", routes.history)
    if password := read_password(settings):
        login = Login(password)
        app.middlewares.append(login.require)
        app.router.add_get("/login", routes.page)
        app.router.add_post("/login", login.log_in)
        app.router.add_post("/logout", login.log_out)
    return app


@asynccontextmanager
async def serve_display(
    settings: DisplaySettings, mqtt: MqttSettings, device: str | None = None
) -> AsyncIterator[str]:
    """Serves one device, or with None all that the broker has. Yields the page's address."""
    if not mqtt.enabled:
        raise UserError("The display needs a broker, and MQTT is switched off. Give --broker.")
    relay = Relay(mqtt, device)
    app = _application(Routes(relay, settings, device), settings)
    tls = tls_context(settings)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    async with relay.running():
        try:
            await _listen(web.TCPSite(runner, settings.host, settings.port, ssl_context=tls))
            host, port = runner.addresses[0][:2]
            yield str(URL.build(scheme="https" if tls else "http", host=host, port=port, path="/"))
        finally:
            await runner.cleanup()


async def _listen(site: web.TCPSite) -> None:
    try:
        await site.start()
    except OSError as error:
        raise UserError(
            f"The display cannot listen at {site.name}: {error.strerror}. "
            "Choose another --host or --port."
        ) from error

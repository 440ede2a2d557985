"""Keeps other sites' pages from reading the display or commanding through it."""

import ipaddress
import socket
from collections.abc import Iterable

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler, Middleware

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def same_origin_only(names: Iterable[str]) -> Middleware:
    """Refuses a request that names another host, or that another site's page made."""
    machine = socket.gethostname()
    ours = {name.lower() for name in ("localhost", machine, f"{machine}.local", *names)}

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        # DNS rebinding points a stranger's name at us. It cannot do that with a bare address.
        host = _host_of(request)
        if host not in ours and not _is_address(host):
            raise web.HTTPMisdirectedRequest(
                text="This display does not go by that name. Add it to names under [display]."
            )
        origin = request.headers.get(hdrs.ORIGIN)
        acts = request.method != hdrs.METH_GET or hdrs.UPGRADE in request.headers
        if (acts or origin) and origin not in (f"http://{request.host}", f"https://{request.host}"):
            raise web.HTTPForbidden(text="Only the display's own page may ask this.")
        return await handler(request)

    return guard


def _host_of(request: web.Request) -> str:
    try:
        return request.url.host or ""
    except ValueError:
        return ""


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True

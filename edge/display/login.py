"""One password, and signed cookies that outlast a restart so that no bedside screen is locked out.

Changing the password ends every session.
"""

import hashlib
import hmac
import socket
import time
from collections import deque

from aiohttp import web
from aiohttp.typedefs import Handler

COOKIE = "cardioedge"
SESSION_S = 30 * 24 * 3600  # of disuse: an open page renews its session
FAILURE_WINDOW_S = 60
MAX_FAILURES_PER_ADDRESS = 5
MAX_FAILURES = 30
PUBLIC_PATHS = ("/login", "/static/")


class Throttle:
    """Counts the last minute's wrong passwords."""

    def __init__(self) -> None:
        self._failures: deque[tuple[float, str | None]] = deque(maxlen=MAX_FAILURES)

    def allows(self, address: str | None, now: float) -> bool:
        recent = [who for when, who in self._failures if now - when < FAILURE_WINDOW_S]
        return len(recent) < MAX_FAILURES and recent.count(address) < MAX_FAILURES_PER_ADDRESS

    def failed(self, address: str | None, now: float) -> None:
        self._failures.append((now, address))


class Login:
    def __init__(self, password: str) -> None:
        self._password = password.encode()
        # A slow hash, so that a stolen cookie is no quick way to the password.
        salt = f"cardioedge display {socket.gethostname()}".encode()
        self._key = hashlib.pbkdf2_hmac("sha256", self._password, salt, 600_000)
        self._throttle = Throttle()

    @web.middleware
    async def require(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path.startswith(PUBLIC_PATHS):
            return await handler(request)
        if not self._is_valid(request.cookies.get(COOKIE, "")):
            if request.path == "/":
                raise web.HTTPSeeOther("/login")
            raise web.HTTPUnauthorized(text="Log in first.")
        response = await handler(request)
        if not response.prepared and COOKIE not in response.cookies:
            self._grant(request, response)
        return response

    async def log_in(self, request: web.Request) -> web.Response:
        given = await request.read()
        now = time.monotonic()
        if not self._throttle.allows(request.remote, now):
            raise web.HTTPTooManyRequests(
                text="Too many wrong passwords. Wait a minute.",
                headers={"Retry-After": str(FAILURE_WINDOW_S)},
            )
        if not hmac.compare_digest(given.strip(), self._password):
            self._throttle.failed(request.remote, now)
            raise web.HTTPUnauthorized(text="Wrong password.")
        response = web.Response(status=204)
        self._grant(request, response)
        return response

    async def log_out(self, request: web.Request) -> web.Response:
        response = web.Response(status=204)
        response.del_cookie(COOKIE)
        return response

    def _token(self, issued: str) -> str:
        return f"{issued}.{hmac.new(self._key, issued.encode(), 'sha256').hexdigest()}"

    def _is_valid(self, token: str) -> bool:
        issued = token.partition(".")[0]
        signed = token.isascii() and hmac.compare_digest(token, self._token(issued))
        return signed and time.time() - int(issued) < SESSION_S

    def _grant(self, request: web.Request, response: web.StreamResponse) -> None:
        response.set_cookie(
            COOKIE,
            self._token(str(int(time.time()))),
            max_age=SESSION_S,
            httponly=True,
            samesite="Strict",
            secure=request.secure or request.headers.get("X-Forwarded-Proto") == "https",
        )

"""Signing in: a signed cookie names a session, which lasts while the store lists it."""

import hashlib
import secrets
import time
from datetime import timedelta

import msgspec
from flask import Flask, Request, Response, request, session
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface, SessionMixin

from storyloom.config import ServerSettings
from storyloom.store.protocol import Outcome, Store
from storyloom.store.records import decoded, raw_record
from storyloom.toolkit.routes import Level

# The time at which each session runs out, by its id. Backups leave this shelf out.
_SHELF = "job.sessions"
_LIFE = timedelta(days=7)


def signed_in_as() -> Level:
    level: Level = session.get("level", "open")
    return level


def start_session(store: Store, level: Level) -> None:
    end_session(store)
    name, now = secrets.token_hex(16), time.time()
    records: dict[tuple[str, str], bytes | None] = {
        (_SHELF, old): None
        for old, end in store.records(_SHELF).items()
        if decoded(end, float) < now
    }
    records[_SHELF, name] = msgspec.json.encode(now + _LIFE.total_seconds())
    store.commit(Outcome("sign in", records=records))
    session.update(id=name, level=level)
    session.permanent = True


def end_session(store: Store) -> None:
    if "id" in session:
        store.commit(Outcome("sign out", records={(_SHELF, session["id"]): None}))
    if session:
        session.clear()


class _Cookies(SecureCookieSessionInterface):
    """A request with no cookie, as most to the API are, pays nothing for sessions."""

    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        if app.secret_key and "HTTP_COOKIE" not in request.environ:
            return self.session_class()
        return super().open_session(app, request)

    def save_session(self, app: Flask, session: SessionMixin, response: Response) -> None:
        if session.accessed or session.modified:
            super().save_session(app, session, response)

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def keep_sessions(app: Flask, settings: ServerSettings, store: Store) -> None:
    """Servers with the same store and tokens share sessions; a new token ends them all."""
    if settings.admin_token or settings.read_token:
        # A slow hash, since anyone who holds a cookie can test guesses at the tokens against it.
        tokens = f"{settings.admin_token}\0{settings.read_token}".encode(errors="replace")
        app.secret_key = hashlib.scrypt(tokens, salt=b"storyloom session", n=2**14, r=8, p=1)
    app.session_interface = _Cookies()
    app.config.update(
        SESSION_COOKIE_NAME="storyloom",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=_LIFE,
    )

    @app.before_request
    def forget_ended_session() -> None:
        if _uses_session() and not raw_record(store, _SHELF, session.get("id", "none")):
            session.clear()

    @app.after_request
    def forbid_storing(response: Response) -> Response:
        if _uses_session():  # or the Back button would show the page after signing out
            response.headers["Cache-Control"] = "no-store"
        return response


def _uses_session() -> bool:
    return "HTTP_COOKIE" in request.environ and request.endpoint != "static" and "level" in session

"""Why a request failed, in plain words."""

import ssl
from http.client import IncompleteRead
from typing import Self

from urllib3 import BaseHTTPResponse, Retry, exceptions

from storyloom.errors import InputError

_LONGEST_RETRY_AFTER = 86_400
# OpenSSL's names for the commonest failures.
_TLS_CAUSES = {
    **dict.fromkeys(
        ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"), "the server does not answer in HTTPS"
    ),
    **dict.fromkeys(
        ("UNSUPPORTED_PROTOCOL", "TLSV1_ALERT_PROTOCOL_VERSION"), "the server's version is too old"
    ),
    "UNEXPECTED_EOF_WHILE_READING": "the server closed the connection",
}


class FetchError(InputError):
    """No usable answer came. `status` is None if there was none at all."""

    def __init__(self, cause: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.status, self.retry_after = status, retry_after  # in seconds

    @classmethod
    def of_reply(cls, response: BaseHTTPResponse) -> Self:
        try:
            wait = Retry(retry_after_max=_LONGEST_RETRY_AFTER).get_retry_after(response) or 0
        except (exceptions.InvalidHeader, ValueError, OverflowError):
            wait = 0
        cause = f"HTTP {response.status} {(response.reason or '')[:60]}".strip()
        return cls(cause, response.status, wait)


class ForbiddenError(InputError):
    """We must not make this request, so trying again is no use."""


def plain_cause(error: BaseException) -> str:
    """urllib3 wraps the system's error in messages that name its own objects."""
    if isinstance(error, exceptions.ProxyError):
        return f"the proxy: {plain_cause(error.original_error)}"
    if isinstance(error, exceptions.LocationParseError):
        return "the URL is malformed"  # urllib3's message would show any password in it
    if isinstance(error, IncompleteRead):
        return "the answer was cut short"
    if isinstance(error, TimeoutError):
        return "timed out"
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"the TLS certificate is not trusted: {getattr(error, 'verify_message', error)}"
    if isinstance(error, ssl.SSLError):
        reason = getattr(error, "reason", None) or "the server closed the connection"
        return f"TLS failed: {_TLS_CAUSES.get(reason) or reason.replace('_', ' ').lower()}"
    for inner in (*error.args, error.__cause__):
        if isinstance(inner, BaseException):
            return plain_cause(inner)
    return getattr(error, "strerror", None) or str(error)[:200]

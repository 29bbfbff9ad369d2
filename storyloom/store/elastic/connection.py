"""HTTP to a cluster. Elasticsearch and OpenSearch agree on every request that we make."""

import base64
import ssl
from typing import Any, TypeAlias
from urllib.parse import urlencode

import certifi
import msgspec
import urllib3

from storyloom.config import ClusterSettings
from storyloom.errors import ConfigError, StoreError

Json: TypeAlias = dict[str, Any]
_CONNECTIONS = 16


class Connection:
    def __init__(self, settings: ClusterSettings) -> None:
        self.url = settings.url.rstrip("/") or _cloud_url(settings.cloud_id)
        scheme = self.url.lower().partition("://")[0]
        if scheme not in ("http", "https"):
            raise ConfigError(
                f"the cluster's `url` must start with http:// or https://: {self.url}"
            )
        context = _tls_context(settings.ca_file) if scheme == "https" else None
        # `Cluster` retries, since only a reply's body says whether that can help.
        self._pool = urllib3.PoolManager(maxsize=_CONNECTIONS, retries=False, ssl_context=context)
        self._headers = {"accept": "application/json", **_authorization(settings)}
        if settings.cloud_id:
            self._headers["accept-encoding"] = "gzip"

    def send(
        self, method: str, path: str, parameters: Json, body: bytes | None, seconds: float
    ) -> tuple[int, Any]:
        """The status and the reply: JSON, or the text of a proxy's error page."""
        url = self.url + path + (f"?{urlencode(parameters)}" if parameters else "")
        kind = "x-ndjson" if path.endswith("/_bulk") else "json"
        headers = self._headers | {"content-type": f"application/{kind}"}
        try:
            reply = self._pool.request(method, url, body, headers=headers, timeout=seconds)
        except urllib3.exceptions.HTTPError as error:
            raise StoreError(f"no answer from {self.url}: {error}") from error
        try:
            return reply.status, msgspec.json.decode(reply.data)
        except ValueError:
            return reply.status, reply.data.decode(errors="replace")

    def close(self) -> None:
        self._pool.clear()


def _cloud_url(cloud_id: str) -> str:
    """A Cloud id is a name, a colon, and the Base64 of `domain[:port]$cluster$kibana`."""
    try:
        domain, cluster, *_ = base64.b64decode(cloud_id.partition(":")[2]).decode().split("$")
    except ValueError:
        raise ConfigError("the Cloud id is not whole: copy it again from Elastic Cloud") from None
    return f"https://{cluster}.{domain}"


def _tls_context(ca_file: str) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=ca_file or None)
    except OSError as error:
        raise ConfigError(f"`ca_file` {ca_file}: {error.strerror}") from None
    if not ca_file:
        context.load_verify_locations(certifi.where())
    # Python 3.13 sets this flag. The CAs that Elasticsearch made before April 2025 fail it,
    # since they state no key usage.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _authorization(settings: ClusterSettings) -> dict[str, str]:
    if settings.api_key:
        # A line break in a header is an error that would quote the key.
        return {"authorization": f"ApiKey {''.join(settings.api_key.split())}"}
    if settings.username:
        pair = base64.b64encode(f"{settings.username}:{settings.password}".encode()).decode()
        return {"authorization": f"Basic {pair}"}
    return {}

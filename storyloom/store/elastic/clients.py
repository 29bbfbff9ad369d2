"""The two vendors' clients as one function. Neither retries: `Cluster` decides that."""

import base64
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import urlsplit

import msgspec

from storyloom.config import ClusterSettings
from storyloom.errors import ConfigError, StoreError

Json: TypeAlias = dict[str, Any]
_CONNECTIONS = 16


class Client(NamedTuple):
    # Method, path, parameters, body and seconds to wait; returns the status and the reply.
    send: Callable[[str, str, Json, bytes | None, float], tuple[int, Any]]
    close: Callable[[], None]


def open_client(settings: ClusterSettings) -> Client:
    try:
        return (
            _opensearch(settings) if settings.client == "opensearch" else _elasticsearch(settings)
        )
    except ValueError as error:
        raise ConfigError(
            f"cannot use the cluster at {settings.url or 'that Cloud id'}: {error}"
        ) from None


def _headers(settings: ClusterSettings) -> dict[str, str]:
    if settings.api_key:
        # A line break in a header is an error that would quote the key.
        return {"authorization": f"ApiKey {''.join(settings.api_key.split())}"}
    if settings.username:
        pair = base64.b64encode(f"{settings.username}:{settings.password}".encode()).decode()
        return {"authorization": f"Basic {pair}"}
    return {}


def _media_type(path: str) -> str:
    return "application/x-ndjson" if path.endswith("/_bulk") else "application/json"


def _unreachable(settings: ClusterSettings, error: Exception) -> StoreError:
    return StoreError(f"no answer from {settings.url or 'the Cloud deployment'}: {error}")


def _elasticsearch(settings: ClusterSettings) -> Client:
    import elasticsearch

    class Serializer(elasticsearch.JsonSerializer):
        def json_loads(self, data: bytes) -> Any:
            return msgspec.json.decode(data)

    options: Json = {"ca_certs": settings.ca_file} if settings.ca_file else {}
    options |= (
        {"cloud_id": settings.cloud_id}
        if settings.cloud_id
        else {"hosts": _with_port(settings.url)}
    )
    client = elasticsearch.Elasticsearch(
        headers=_headers(settings),
        max_retries=0,
        connections_per_node=_CONNECTIONS,
        serializer=Serializer(),
        **options,
    )

    def send(
        method: str, path: str, parameters: Json, body: bytes | None, seconds: float
    ) -> tuple[int, Any]:
        headers = {"accept": "application/json"} | (
            {"content-type": _media_type(path)} if body else {}
        )
        try:
            reply = client.options(request_timeout=seconds).perform_request(
                method, path, params=parameters, headers=headers, body=body
            )
        except elasticsearch.ApiError as error:
            if error.meta.status == 406 or isinstance(error, elasticsearch.UnsupportedProductError):
                raise ConfigError(
                    f"{settings.url} is not Elasticsearch 8 or 9; "
                    'for OpenSearch set `client = "opensearch"`'
                ) from None
            return error.meta.status, error.body
        except elasticsearch.TransportError as error:
            raise _unreachable(settings, error) from error
        return reply.meta.status, reply.body

    return Client(send, client.close)


def _opensearch(settings: ClusterSettings) -> Client:
    try:
        import opensearchpy
    except ImportError:
        raise ConfigError('`client = "opensearch"` needs: pip install opensearch-py') from None
    if settings.cloud_id:
        raise ValueError("a Cloud id is for Elasticsearch")

    class Serializer(opensearchpy.JSONSerializer):
        def loads(self, s: str) -> Any:
            try:
                return msgspec.json.decode(s)
            except msgspec.DecodeError as error:
                raise opensearchpy.SerializationError(error) from None

    client = opensearchpy.OpenSearch(
        _with_port(settings.url),
        headers=_headers(settings),
        ca_certs=settings.ca_file or None,
        max_retries=0,
        pool_maxsize=_CONNECTIONS,
        serializer=Serializer(),
    )

    def send(
        method: str, path: str, parameters: Json, body: bytes | None, seconds: float
    ) -> tuple[int, Any]:
        headers = {"content-type": _media_type(path)}
        try:
            return 200, client.transport.perform_request(
                method, path, dict(parameters), body, seconds, headers=headers
            )
        except opensearchpy.OpenSearchException as error:
            if isinstance(error, opensearchpy.TransportError) and isinstance(
                error.status_code, int
            ):
                return error.status_code, error.info
            raise _unreachable(settings, error) from error

    return Client(send, client.close)


def _with_port(url: str) -> str:
    """One client refuses a URL with no port, and the other takes it for 9200."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https"):
        raise ValueError("its `url` must start with http:// or https://")
    port = "" if parts.port else ":443" if parts.scheme == "https" else ":80"
    return parts._replace(netloc=parts.netloc + port).geturl()

"""Reaching a cluster: addresses and TLS."""

import base64
import ssl
import subprocess

import pytest

from storyloom.config import ClusterSettings
from storyloom.errors import ConfigError, StoreError
from storyloom.store.elastic.cluster import Cluster
from storyloom.store.elastic.connection import Connection
from tests.proxy import Proxy


@pytest.fixture
def server():
    """Signed by `ca.pem`, which like Elasticsearch's older CAs states no key usage."""
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for options in (
        "-subj /CN=CA -keyout ca.key -out ca.pem",
        "-subj /CN=node -keyout node.key -out node.pem -CA ca.pem -CAkey ca.key "
        "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{new} {options}".split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("node.pem", "node.key")
    with Proxy("", context) as proxy:
        proxy.fault = lambda *_: (200, b'{"ok": true}')
        yield proxy


def test_an_older_ca_is_trusted_where_python_is_strict(server, monkeypatch):
    lenient = ssl.create_default_context

    def strict(**options):  # as from Python 3.13
        context = lenient(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    cluster = Cluster(ClusterSettings(url=f"{server.url}/behind/", ca_file="ca.pem"))
    assert cluster.call("GET", "/x") == {"ok": True}
    assert server.seen == [("GET", "/behind/x", None)]


def test_a_tls_error_keeps_its_cause(server):
    with pytest.raises(StoreError, match="unable to get local issuer certificate"):
        Cluster(ClusterSettings(url=server.url)).call("GET", "/")
    misnamed = server.url.replace("127.0.0.1", "localhost")
    with pytest.raises(StoreError, match="Hostname mismatch"):
        Cluster(ClusterSettings(url=misnamed, ca_file="ca.pem")).call("GET", "/")


def test_an_error_page_is_quoted(server):
    server.fault = lambda *_: (403, b"<h1>Forbidden \xff</h1>")
    with pytest.raises(StoreError, match=r"403.*Forbidden"):
        Cluster(ClusterSettings(url=server.url, ca_file="ca.pem")).call("GET", "/")


@pytest.mark.parametrize("domain", ["cloud.example", "cloud.example:9243"])
def test_a_cloud_id_is_an_address(domain):
    cloud_id = "news:" + base64.b64encode(f"{domain}$abc$def".encode()).decode()
    assert Connection(ClusterSettings(cloud_id=cloud_id)).url == f"https://abc.{domain}"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"url": "search.example:9200"}, "must start with http"),
        ({"cloud_id": "news"}, "Cloud id is not"),
        ({"url": "https://search.example", "ca_file": "absent.pem"}, "absent.pem: No such file"),
    ],
)
def test_a_wrong_setting_is_named(settings, cause):
    with pytest.raises(ConfigError, match=cause):
        Connection(ClusterSettings(**settings))

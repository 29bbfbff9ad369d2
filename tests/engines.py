"""The stores that the contract tests run on.

TEST_OPENSEARCH_URL names an OpenSearch. TEST_ELASTICSEARCH_URL (with TEST_ELASTICSEARCH_API_KEY and
TEST_ELASTICSEARCH_CA_FILE, if it needs them) names an Elasticsearch to use in its place.
"""

import os
from contextlib import ExitStack, closing

import pytest

from storyloom.config import ElasticsearchSettings
from storyloom.store.elastic.cluster import Cluster

OPENSEARCH = os.environ.get("TEST_OPENSEARCH_URL")
ELASTICSEARCH = os.environ.get("TEST_ELASTICSEARCH_URL")
_A_CLUSTER = "elasticsearch" if ELASTICSEARCH else "opensearch"


def _on(*engines):
    return pytest.mark.parametrize("engine", engines, indirect=True)


both_stores = _on("embedded", _A_CLUSTER)
a_cluster = _on(_A_CLUSTER)


def require_server(url):
    if not url:
        missing = pytest.fail if os.environ.get("CI_REQUIRE_SERVICES") else pytest.skip
        missing("no search server: run the tests under .ci/with-opensearch")
    return url


class Engines(ExitStack):
    def connection(self, engine):
        if engine == "opensearch":
            return {"url": require_server(OPENSEARCH), "client": engine}
        return {"url": ELASTICSEARCH} | {
            name: os.environ.get(f"TEST_ELASTICSEARCH_{name.upper()}", "")
            for name in ("api_key", "ca_file")
        }

    def settings(self, engine, folder, name):
        if engine == "embedded":
            return {"data": str(folder)}
        return {
            "elasticsearch": self.connection(engine) | {"prefix": f"test-{name}", "replicas": 0}
        }

    def cluster(self, engine):
        return closing(Cluster(ElasticsearchSettings(**self.connection(engine))))

    def clear(self, engine, token):
        if engine != "embedded" and (OPENSEARCH or ELASTICSEARCH):
            with self.cluster(engine) as cluster:
                for name in cluster.call("GET", f"/test-{token}*/_alias"):
                    cluster.call("DELETE", f"/{name}")

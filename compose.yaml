# Untested: the project's CI has no Docker engine.
#   ELASTIC_PASSWORD=... STORYLOOM_SERVER__ADMIN_TOKEN=... docker compose up
services:
  storyloom:
    build: .
    ports: ["127.0.0.1:8000:8000"]
    environment:
      STORYLOOM_ELASTICSEARCH__URL: http://elasticsearch:9200
      STORYLOOM_ELASTICSEARCH__REPLICAS: "0"
      STORYLOOM_ELASTICSEARCH__USERNAME: elastic
      STORYLOOM_ELASTICSEARCH__PASSWORD: ${ELASTIC_PASSWORD:?choose a password}
      STORYLOOM_SERVER__ADMIN_TOKEN: ${STORYLOOM_SERVER__ADMIN_TOKEN:-}
    depends_on: [elasticsearch]
    stop_grace_period: 30s
    restart: unless-stopped
  elasticsearch:
    image: elasticsearch:8.19.0
    environment:
      discovery.type: single-node
      xpack.security.enabled: "true"
      xpack.security.http.ssl.enabled: "false"  # no port is published
      ELASTIC_PASSWORD: ${ELASTIC_PASSWORD:?choose a password}
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    volumes: ["news:/usr/share/elasticsearch/data"]
    restart: unless-stopped
volumes:
  news:

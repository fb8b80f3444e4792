# Run ./make-secrets.sh first. See docs/opensearch.md.
name: chartsift

x-chartsift: &chartsift
  image: chartsift
  build:
    context: ..
    dockerfile: docker/Dockerfile
    target: ${CHARTSIFT_IMAGE_TARGET:-plain}
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    opensearch:
      condition: service_healthy

x-store: &store
  CHARTSIFT_STORE: https://opensearch:9200/notes
  CHARTSIFT_STORE_USER: chartsift
  CHARTSIFT_STORE_PASSWORD: ${CHARTSIFT_STORE_PASSWORD:?run ./make-secrets.sh}
  CHARTSIFT_STORE_CA_FILE: /run/secrets/ca.pem

services:
  opensearch:
    image: opensearchproject/opensearch:3.5.0
    restart: unless-stopped
    environment:
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      DISABLE_PERFORMANCE_ANALYZER_AGENT_CLI: "true"
      OPENSEARCH_JAVA_OPTS: -Xms${OPENSEARCH_HEAP:-2g} -Xmx${OPENSEARCH_HEAP:-2g}
      CHARTSIFT_STORE_PASSWORD: ${CHARTSIFT_STORE_PASSWORD:?run ./make-secrets.sh}
    ulimits:
      memlock: -1
      nofile: 65536
    networks: [store]
    volumes:
      - opensearch:/usr/share/opensearch/data
      - ./opensearch.yml:/usr/share/opensearch/config/opensearch.yml:ro
      - ./internal_users.yml:/usr/share/opensearch/config/opensearch-security/internal_users.yml:ro
    secrets:
      - {source: ca.pem, target: /usr/share/opensearch/config/ca.pem}
      - {source: opensearch.pem, target: /usr/share/opensearch/config/opensearch.pem}
      - {source: opensearch.key, target: /usr/share/opensearch/config/opensearch.key}
    healthcheck:
      test: >-
        printf 'user = "chartsift:%s"' "$$CHARTSIFT_STORE_PASSWORD"
        | curl --config - --fail --silent --cacert config/ca.pem
        'https://localhost:9200/_cluster/health?wait_for_status=yellow&timeout=5s'
      interval: 10s
      start_period: 3m

  api:
    <<: *chartsift
    restart: unless-stopped
    command: [serve, --port, "8443"]
    environment:
      <<: *store
      CHARTSIFT_HOST: 0.0.0.0
      CHARTSIFT_PUBLIC_NAME: ${CHARTSIFT_PUBLIC_NAME:?run ./make-secrets.sh}
      CHARTSIFT_TOKEN: ${CHARTSIFT_TOKEN:-}
      CHARTSIFT_TLS_CERT: /run/secrets/api.pem
      CHARTSIFT_TLS_KEY: /run/secrets/api.key
    ports: ["${CHARTSIFT_PUBLISH_ON:-127.0.0.1}:8443:8443"]
    networks: [store, default]
    volumes: ["state:/var/lib/chartsift"]
    secrets: [ca.pem, api.pem, api.key]
    healthcheck:
      # It asks this container itself, whose certificate may name only the public host.
      test:
        - CMD
        - python
        - -c
        - >-
          import ssl, urllib.request;
          urllib.request.urlopen('https://127.0.0.1:8443/health', context=ssl._create_unverified_context())
      interval: 30s

  # Started by cron or a timer: docker compose run --rm nightly
  nightly:
    <<: *chartsift
    profiles: [jobs]
    command: [nightly, /etc/chartsift/nightly.toml]
    environment:
      <<: *store
      CHARTSIFT_SQL_URL: ${CHARTSIFT_SQL_URL:-}
    networks: [store, default]
    volumes:
      - state:/var/lib/chartsift
      - ./nightly.toml:/etc/chartsift/nightly.toml:ro
      - ${CHARTSIFT_EXPORTS:-/srv/exports}:/srv/exports:ro
    secrets: [ca.pem]

networks:
  store:
    internal: true

volumes:
  opensearch:
  state:

secrets:
  ca.pem: {file: secrets/ca.pem}
  opensearch.pem: {file: secrets/opensearch.pem}
  opensearch.key: {file: secrets/opensearch.key}
  api.pem: {file: secrets/api.pem}
  api.key: {file: secrets/api.key}

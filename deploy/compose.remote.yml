# Detectors on another host. It needs the venue's state/tls/redis.crt, at the same path, and two lines in .env:
# COURTFUSE_REDIS_HOST and COURTFUSE_REDIS_PASSWORD.
#   docker compose --project-directory . -f deploy/compose.remote.yml up --detach --build --scale detector=4
name: courtfuse-remote

services:
  detector:
    image: courtfuse:cpu
    build: {context: ., dockerfile: deploy/Dockerfile, target: cpu}
    command: [service, detector]
    restart: unless-stopped
    init: true
    cap_drop: [ALL]
    environment:
      COURTFUSE_REDIS_URL: rediss://${COURTFUSE_REDIS_HOST:?the venue's host}:6380?ssl_ca_certs=/tls/redis.crt
      COURTFUSE_REDIS_PASSWORD: ${COURTFUSE_REDIS_PASSWORD:?the venue's password}
      COURTFUSE_METRICS_PORT: "9100"
    volumes: [{type: bind, source: ./state/tls, target: /tls, read_only: true, bind: {create_host_path: false}}]
    healthcheck: {test: [CMD, courtfuse, health], interval: 30s, timeout: 10s, start_period: 30s}

# Opens Redis, over TLS only, to detectors and readers on other hosts. `deploy/setup HOST` makes the certificate.
#   docker compose -f docker-compose.yml -f deploy/compose.tls.yml up --detach
services:
  redis:
    command:
      [--dir, /data, --tls-port, "6380", --tls-auth-clients, "no",
       --tls-cert-file, /tls/redis.crt, --tls-key-file, /tls/redis.key]
    ports: ["6380:6380"]
    volumes: [{type: bind, source: ./state/tls, target: /tls, read_only: true, bind: {create_host_path: false}}]

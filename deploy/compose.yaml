# Two replicas behind HAProxy, with PostgreSQL, Prometheus and Grafana. Run new-secrets.sh first.
name: clash-arbiter

x-replica: &replica
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    ARBITER_STORE: postgresql://arbiter@postgres:5432/arbiter
    PGPASSWORD: ${POSTGRES_PASSWORD:?run deploy/new-secrets.sh}
    ARBITER_OPERATOR_KEYS: /run/secrets/operator-keys
    ARBITER_UI: "true"
    # Only this stack is on its network, and its ports are published on loopback alone.
    ARBITER_TRUSTED_NETWORK: "true"
    # Longer than HAProxy takes to see a failed check.
    ARBITER_DRAIN_TIME: 3s
  secrets: [operator-keys]
  depends_on:
    postgres: {condition: service_healthy}
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - |
        import os, urllib.request
        port = os.environ["ARBITER_METRICS"].rpartition(":")[2]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.open(f"http://127.0.0.1:{port}/readyz", timeout=3)
    interval: 10s
    timeout: 10s
    start_period: 60s
  stop_grace_period: 20s
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  # HAProxy reads its replicas' addresses once, so each keeps its own when it is replaced.
  arbiter-1:
    <<: *replica
    networks:
      default: {ipv4_address: 172.29.51.11}
  arbiter-2:
    <<: *replica
    networks:
      default: {ipv4_address: 172.29.51.12}

  haproxy:
    image: haproxy:2.6
    environment:
      BALANCER_BIND: 0.0.0.0:50051
      REPLICA_1: 172.29.51.11:50051
      REPLICA_2: 172.29.51.12:50051
      WEB_BIND: 0.0.0.0:8080
      WEB_1: 172.29.51.11:8080
      WEB_2: 172.29.51.12:8080
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]
    # HAProxy sizes its memory by this limit, which some engines leave at a billion.
    ulimits: {nofile: 65536}
    restart: unless-stopped

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: arbiter
      POSTGRES_DB: arbiter
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/new-secrets.sh}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which is off while the image first sets the database up.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, arbiter]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v2.42.0
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/new-secrets.sh}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/arbiter.json
    volumes:
      - ./grafana/datasources.yml:/etc/grafana/provisioning/datasources/arbiter.yml:ro
      - ./grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/arbiter.yml:ro
      - ./grafana/arbiter.json:/etc/grafana/dashboards/arbiter.json:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

networks:
  default:
    ipam:
      config: [{subnet: 172.29.51.0/24, ip_range: 172.29.51.128/25}]

secrets:
  operator-keys: {file: ./secrets/operator-keys}

volumes:
  grafana:
  postgres:
  prometheus:

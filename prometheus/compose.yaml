# The agent, Prometheus and Grafana on one box: docker compose -f prometheus/compose.yaml up
# Grafana is then at http://localhost:3000. All three use the host's network and listen only on its loopback.
name: accelens
services:
  agent:
    build:
      context: ..
      dockerfile: daemonset/Dockerfile
    command: [serve, --listen, "127.0.0.1:9430"]
    # The host's PIDs and network let it name workloads and find engines.
    pid: host
    network_mode: host
    user: "0"
    cap_drop: [ALL]
    cap_add: [SYS_PTRACE, DAC_READ_SEARCH]
    security_opt: ["apparmor=unconfined", "no-new-privileges=true"]
    read_only: true
    # On a machine without an NVIDIA GPU: RUNTIME=runc ACCELENS_DEMO=4 docker compose …
    runtime: ${RUNTIME:-nvidia}
    environment:
      NVIDIA_VISIBLE_DEVICES: all
      NVIDIA_DRIVER_CAPABILITIES: utility
      ACCELENS_DEMO: ${ACCELENS_DEMO:-}
    restart: unless-stopped
  prometheus:
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/accelens/scrape/static.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=127.0.0.1:9090
    network_mode: host
    volumes:
      - ./scrape:/etc/accelens/scrape:ro
      - ./rules:/etc/accelens/rules:ro
      - prometheus:/prometheus
    restart: unless-stopped
  grafana:
    image: grafana/grafana:12.1.0
    network_mode: host
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/accelens/dashboards/fleet.json
    volumes:
      - ./grafana/datasources.yml:/etc/grafana/provisioning/datasources/accelens.yml:ro
      - ./grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/accelens.yml:ro
      - ../dashboards:/etc/accelens/dashboards:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped
volumes:
  prometheus:
  grafana:

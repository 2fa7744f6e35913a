# The engines' own series, which the dashboards do not need. Keep one of the two jobs, or they are stored twice.
scrape_configs:
  # Through the agent: one port for the node, which also reaches engines that listen only on loopback.
  - job_name: accelens-engines
    honor_labels: true
    metrics_path: /metrics/endpoints
    static_configs:
      - targets: ["localhost:9430"]
  # Directly, at the addresses that the agent has found.
  - job_name: accelens-engines-direct
    http_sd_configs:
      - url: http://localhost:9430/api/v1/targets
        refresh_interval: 30s

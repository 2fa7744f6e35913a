# Prometheus for machines that are listed by hand. List each agent under `targets`.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files:
  - ../rules/*.yml
scrape_configs:
  - job_name: accelens
    # Keeps the workloads' own namespace, pod and container labels.
    honor_labels: true
    static_configs:
      - targets: ["localhost:9430"]

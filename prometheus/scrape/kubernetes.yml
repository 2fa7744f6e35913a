# Prometheus inside a cluster, without the Operator. With it, turn on the chart's PodMonitor instead.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files:
  - ../rules/*.yml
scrape_configs:
  - job_name: accelens
    honor_labels: true
    kubernetes_sd_configs:
      - role: pod
        selectors:
          - role: pod
            label: app.kubernetes.io/name=accelens
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_container_port_name]
        regex: metrics
        action: keep
      # The node's name outlasts the agent's pod.
      - source_labels: [__meta_kubernetes_pod_node_name]
        target_label: instance
      - source_labels: [__meta_kubernetes_pod_node_name]
        target_label: node

rule_files:
  - ../rules/recording.yml
evaluation_interval: 1m
tests:
  - name: devices and workloads
    interval: 1m
    input_series:
      - { series: 'accel_power_watts{instance="n", device="gpu0"}', values: 300x10 }
      - { series: 'accel_power_watts{instance="n", device="gpu1"}', values: 100x10 }
      - { series: 'accel_busy_seconds_total{instance="n", device="gpu0"}', values: 0+60x10 }
      - { series: 'accel_busy_seconds_total{instance="n", device="gpu1"}', values: 0+30x10 }
      - { series: 'accel_lane_active_seconds_total{instance="n", device="gpu0", lane="tensor"}', values: 0+15x10 }
      - { series: 'accel_workload_active_seconds_total{namespace="a", pod="x"}', values: 0+60x10 }
      - { series: 'accel_workload_active_seconds_total{namespace="a", pod="y"}', values: 0+30x10 }
      - { series: 'accel_workload_energy_joules_total{namespace="a", pod="x"}', values: 0+15360x10 }
    promql_expr_test:
      - expr: '{__name__=~".+:.+"}'
        eval_time: 10m
        exp_samples:
          - { labels: 'instance:accel_power_watts:sum{instance="n"}', value: 400 }
          - { labels: 'instance:accel_busy_seconds:avg_rate5m{instance="n"}', value: 0.75 }
          - { labels: 'instance_lane:accel_lane_active_seconds:avg_rate5m{instance="n", lane="tensor"}', value: 0.25 }
          - { labels: 'namespace:accel_workload_active_seconds:rate5m{namespace="a"}', value: 1.5 }
          - { labels: 'namespace:accel_workload_energy_joules:rate5m{namespace="a"}', value: 256 }
  - name: a busy engine, and an idle one that has no ratios
    interval: 1m
    input_series:
      - { series: 'accel_engine_energy_joules_total{endpoint="busy"}', values: 0+30720x10 }
      - { series: 'accel_engine_generated_tokens_total{endpoint="busy"}', values: 0+61440x10 }
      - { series: 'accel_kv_prefix_hit_tokens_total{endpoint="busy"}', values: 0+60x10 }
      - { series: 'accel_kv_prefix_query_tokens_total{endpoint="busy"}', values: 0+240x10 }
      - { series: 'accel_engine_latency_seconds_bucket{endpoint="busy", stage="ttft", le="1.0"}', values: 0+60x10 }
      - { series: 'accel_engine_latency_seconds_bucket{endpoint="busy", stage="ttft", le="+Inf"}', values: 0+60x10 }
      - { series: 'accel_engine_energy_joules_total{endpoint="idle"}', values: 0+3840x10 }
      - { series: 'accel_engine_generated_tokens_total{endpoint="idle"}', values: 5x10 }
      - { series: 'accel_engine_latency_seconds_bucket{endpoint="idle", stage="ttft", le="1.0"}', values: 5x10 }
      - { series: 'accel_engine_latency_seconds_bucket{endpoint="idle", stage="ttft", le="+Inf"}', values: 5x10 }
    promql_expr_test:
      - expr: '{__name__=~"endpoint.*:.+"}'
        eval_time: 10m
        exp_samples:
          - { labels: 'endpoint:accel_engine_generated_tokens:rate5m{endpoint="busy"}', value: 1024 }
          - { labels: 'endpoint:accel_engine_generated_tokens:rate5m{endpoint="idle"}', value: 0 }
          - { labels: 'endpoint:accel_engine_joules_per_token:ratio_rate5m{endpoint="busy"}', value: 0.5 }
          - { labels: 'endpoint:accel_kv_prefix_hits:ratio_rate5m{endpoint="busy"}', value: 0.25 }
          - { labels: 'endpoint_stage:accel_engine_latency_seconds:p95_5m{endpoint="busy", stage="ttft"}', value: 0.95 }
  - name: allocations by namespace, owner and pod label, with a pod that has gone and one that was never described
    interval: 1m
    input_series:
      - { series: 'accel_allocation_seconds_total{instance="n", namespace="a", pod="llm-0"}', values: 0+60x10 }
      - { series: 'accel_allocation_seconds_total{instance="m", namespace="a", pod="llm-1"}', values: 0+30x10 }
      - { series: 'accel_allocation_seconds_total{instance="m", namespace="b", pod="bare"}', values: 0+15x10 }
      - { series: 'accel_allocation_idle_seconds_total{instance="m", namespace="a", pod="llm-1"}', values: 0+30x10 }
      - { series: 'accel_allocation_energy_joules_total{instance="n", namespace="a", pod="llm-0"}', values: 0+15360x10 }
      - series: 'accel_pod_info{instance="n", namespace="a", pod="llm-0", owner="llm", label_team="search"}'
        values: 1x10
      - series: 'accel_pod_info{instance="m", namespace="a", pod="llm-1", owner="llm", label_team="search"}'
        values: 1x2 stale
    promql_expr_test:
      - expr: '{__name__=~"(namespace|owner|pod_labels):.+"}'
        eval_time: 10m
        exp_samples:
          - { labels: 'namespace:accel_allocation_seconds:rate5m{namespace="a"}', value: 1.5 }
          - { labels: 'namespace:accel_allocation_seconds:rate5m{namespace="b"}', value: 0.25 }
          - { labels: 'namespace:accel_allocation_idle_seconds:rate5m{namespace="a"}', value: 0.5 }
          - { labels: 'namespace:accel_allocation_energy_joules:rate5m{namespace="a"}', value: 256 }
          - { labels: 'owner:accel_allocation_seconds:rate5m{namespace="a", owner="llm"}', value: 1.5 }
          - { labels: 'owner:accel_allocation_seconds:rate5m{namespace="b"}', value: 0.25 }
          - { labels: 'owner:accel_allocation_idle_seconds:rate5m{namespace="a", owner="llm"}', value: 0.5 }
          - { labels: 'owner:accel_allocation_energy_joules:rate5m{namespace="a", owner="llm"}', value: 256 }
          - { labels: 'pod_labels:accel_allocation_seconds:rate5m{label_team="search"}', value: 1.5 }
          - { labels: "pod_labels:accel_allocation_seconds:rate5m", value: 0.25 }
          - { labels: 'pod_labels:accel_allocation_idle_seconds:rate5m{label_team="search"}', value: 0.5 }
          - { labels: 'pod_labels:accel_allocation_energy_joules:rate5m{label_team="search"}', value: 256 }
  - name: a token has no cost where energy has a gap that tokens do not have, or for prefill alone
    interval: 1m
    input_series:
      - { series: 'accel_engine_energy_joules_total{model="gap", endpoint="g"}', values: 0+60x6 stale _ 420 480 }
      - { series: 'accel_engine_generated_tokens_total{model="gap", endpoint="g"}', values: 0+60x10 }
      - { series: 'accel_engine_energy_joules_total{model="both", endpoint="b"}', values: 0+60x6 stale _ 540 600 }
      - { series: 'accel_engine_generated_tokens_total{model="both", endpoint="b"}', values: 0+60x6 stale _ 540 600 }
      - { series: 'accel_engine_info{model="p", endpoint="p", role="prefill"}', values: 1x10 }
      - { series: 'accel_engine_energy_joules_total{model="p", endpoint="p"}', values: 0+15360x10 }
      - { series: 'accel_engine_generated_tokens_total{model="p", endpoint="p"}', values: 0+600x10 }
    promql_expr_test:
      - expr: '{__name__=~".+joules_per_token.+"}'
        eval_time: 10m
        exp_samples:
          - { labels: 'endpoint:accel_engine_joules_per_token:ratio_rate5m{endpoint="b"}', value: 1 }
          - { labels: 'model:accel_engine_joules_per_token:ratio_rate5m{model="both"}', value: 1 }
  - name: prefill and decode count the energy of both and each token once, or give no figure
    interval: 1m
    input_series:
      - { series: 'accel_engine_info{model="whole", endpoint="p", role="prefill"}', values: 1x10 }
      - { series: 'accel_engine_info{model="whole", endpoint="d", role="decode"}', values: 1x10 }
      - { series: 'accel_engine_energy_joules_total{model="whole", endpoint="p"}', values: 0+15360x10 }
      - { series: 'accel_engine_energy_joules_total{model="whole", endpoint="d"}', values: 0+30720x10 }
      - { series: 'accel_engine_generated_tokens_total{model="whole", endpoint="p"}', values: 0+600x10 }
      - { series: 'accel_engine_generated_tokens_total{model="whole", endpoint="d"}', values: 0+61440x10 }
      - { series: 'accel_engine_info{model="partial", endpoint="p2", role="prefill"}', values: 1x10 }
      - { series: 'accel_engine_info{model="partial", endpoint="d2", role="decode"}', values: 1x10 }
      - { series: 'accel_engine_energy_joules_total{model="partial", endpoint="d2"}', values: 0+30720x10 }
      - { series: 'accel_engine_generated_tokens_total{model="partial", endpoint="d2"}', values: 0+61440x10 }
    promql_expr_test:
      - expr: '{__name__=~"model:.+"}'
        eval_time: 10m
        exp_samples:
          - { labels: 'model:accel_engine_generated_tokens:rate5m{model="whole"}', value: 1024 }
          - { labels: 'model:accel_engine_generated_tokens:rate5m{model="partial"}', value: 1024 }
          - { labels: 'model:accel_engine_joules_per_token:ratio_rate5m{model="whole"}', value: 0.75 }

# Five-minute figures for reports and long ranges. The dashboards do not depend on them.
groups:
  - name: accelens.recording
    rules:
      - record: instance:accel_power_watts:sum
        expr: sum by (job, instance) (accel_power_watts)
      - record: instance:accel_busy_seconds:avg_rate5m
        expr: avg by (job, instance) (rate(accel_busy_seconds_total[5m]))
      - record: instance_lane:accel_lane_active_seconds:avg_rate5m
        expr: avg by (job, instance, lane) (rate(accel_lane_active_seconds_total[5m]))
      - record: namespace:accel_workload_active_seconds:rate5m
        expr: sum by (job, namespace) (rate(accel_workload_active_seconds_total[5m]))
      - record: namespace:accel_workload_energy_joules:rate5m
        expr: sum by (job, namespace) (rate(accel_workload_energy_joules_total[5m]))
      - record: endpoint:accel_engine_generated_tokens:rate5m
        expr: sum by (job, instance, endpoint) (rate(accel_engine_generated_tokens_total[5m]))
      - record: endpoint:accel_engine_joules_per_token:ratio_rate5m
        expr: >-
          sum by (job, instance, endpoint) (rate(accel_engine_energy_joules_total[5m]))
          / (endpoint:accel_engine_generated_tokens:rate5m > 0)
      - record: endpoint:accel_kv_prefix_hits:ratio_rate5m
        expr: >-
          sum by (job, instance, endpoint) (rate(accel_kv_prefix_hit_tokens_total[5m]))
          / (sum by (job, instance, endpoint) (rate(accel_kv_prefix_query_tokens_total[5m])) > 0)
      - record: endpoint_stage:accel_engine_latency_seconds:p95_5m
        expr: >-
          histogram_quantile(0.95,
          sum by (job, instance, endpoint, stage, le) (rate(accel_engine_latency_seconds_bucket[5m]))) >= 0

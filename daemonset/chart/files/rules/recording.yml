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
      # It is absent when energy has a gap that tokens do not have, and for a prefill worker, whose replies are one token.
      - record: endpoint:accel_engine_joules_per_token:ratio_rate5m
        expr: >-
          sum by (job, instance, endpoint) (rate(accel_engine_energy_joules_total[5m]))
          / (endpoint:accel_engine_generated_tokens:rate5m > 0)
          unless on (job, instance, endpoint) last_over_time(accel_engine_info{role="prefill"}[5m])
          unless on (job, instance, endpoint) (
            count_over_time(accel_engine_energy_joules_total[5m])
            < 0.9 * count_over_time(accel_engine_generated_tokens_total[5m])
          )
      # A prefill worker counts tokens that its decode worker counts again, so they are left out, and its energy is not.
      - record: model:accel_engine_generated_tokens:rate5m
        expr: >-
          sum by (cluster, job, model) (
            rate(accel_engine_generated_tokens_total[5m])
            unless on (cluster, job, instance, endpoint) last_over_time(accel_engine_info{role="prefill"}[5m])
          )
      # Over the engines that report both. With prefill and decode apart, it is absent while any engine lacks energy.
      - record: model:accel_engine_joules_per_token:ratio_rate5m
        expr: >-
          sum by (cluster, job, model) (
            rate(accel_engine_energy_joules_total[5m])
            and on (cluster, job, instance, endpoint, model) (
              rate(accel_engine_generated_tokens_total[5m]) or last_over_time(accel_engine_info{role="prefill"}[5m])
            )
          )
          / (
            sum by (cluster, job, model) (
              rate(accel_engine_generated_tokens_total[5m])
              and on (cluster, job, instance, endpoint, model) rate(accel_engine_energy_joules_total[5m])
              unless on (cluster, job, instance, endpoint) last_over_time(accel_engine_info{role="prefill"}[5m])
            ) > 0
          )
          unless on (cluster, job, model) (
            (accel_engine_info unless on (cluster, job, instance, endpoint, model) accel_engine_energy_joules_total)
            and on (cluster, job, model) accel_engine_info{role="prefill"}
          )
          unless on (cluster, job, model) (
            count_over_time(accel_engine_energy_joules_total[5m])
            < 0.9 * count_over_time(accel_engine_generated_tokens_total[5m])
          )
      - record: endpoint:accel_kv_prefix_hits:ratio_rate5m
        expr: >-
          sum by (job, instance, endpoint) (rate(accel_kv_prefix_hit_tokens_total[5m]))
          / (sum by (job, instance, endpoint) (rate(accel_kv_prefix_query_tokens_total[5m])) > 0)
      - record: endpoint_stage:accel_engine_latency_seconds:p95_5m
        expr: >-
          histogram_quantile(0.95,
          sum by (job, instance, endpoint, stage, le) (rate(accel_engine_latency_seconds_bucket[5m]))) >= 0
  # What pods hold, leave idle and draw: devices for the first two, and watts for the third. Each rule is a mean
  # over five minutes, so `sum_over_time(RULE[30d:1m]) / 60` gives device hours, or watt-hours, for a month.
  - name: accelens.accounting
    rules:
      - record: pod:accel_allocation_seconds:rate5m
        expr: sum by (cluster, job, namespace, pod) (rate(accel_allocation_seconds_total[5m]))
      - record: pod:accel_allocation_idle_seconds:rate5m
        expr: sum by (cluster, job, namespace, pod) (rate(accel_allocation_idle_seconds_total[5m]))
      - record: pod:accel_allocation_energy_joules:rate5m
        expr: sum by (cluster, job, namespace, pod) (rate(accel_allocation_energy_joules_total[5m]))
      # A pod's figures outlast its accel_pod_info, so the last one is carried over.
      # A pod that has none still counts, unlabelled.
      - record: pod:accel_pod_info:last
        expr: >-
          topk by (cluster, job, namespace, pod) (1, group without (instance, node) (accel_pod_info))
          or on (cluster, job, namespace, pod) (
            pod:accel_pod_info:last and on (cluster, job, namespace, pod) pod:accel_allocation_seconds:rate5m
          )
          or on (cluster, job, namespace, pod) group without () (pod:accel_allocation_seconds:rate5m)
      - record: namespace:accel_allocation_seconds:rate5m
        expr: sum without (pod) (pod:accel_allocation_seconds:rate5m)
      - record: namespace:accel_allocation_idle_seconds:rate5m
        expr: sum without (pod) (pod:accel_allocation_idle_seconds:rate5m)
      - record: namespace:accel_allocation_energy_joules:rate5m
        expr: sum without (pod) (pod:accel_allocation_energy_joules:rate5m)
      - record: owner:accel_allocation_seconds:rate5m
        expr: >-
          sum by (cluster, job, namespace, owner_kind, owner) (
            pod:accel_allocation_seconds:rate5m * on (cluster, job, namespace, pod) group_right () pod:accel_pod_info:last
          )
      - record: owner:accel_allocation_idle_seconds:rate5m
        expr: >-
          sum by (cluster, job, namespace, owner_kind, owner) (
            pod:accel_allocation_idle_seconds:rate5m * on (cluster, job, namespace, pod) group_right () pod:accel_pod_info:last
          )
      - record: owner:accel_allocation_energy_joules:rate5m
        expr: >-
          sum by (cluster, job, namespace, owner_kind, owner) (
            pod:accel_allocation_energy_joules:rate5m * on (cluster, job, namespace, pod) group_right () pod:accel_pod_info:last
          )
      # These keep the `label_NAME` of each pod label that --pod-labels names.
      - record: pod_labels:accel_allocation_seconds:rate5m
        expr: >-
          sum without (namespace, pod, owner_kind, owner, role) (
            pod:accel_allocation_seconds:rate5m * on (cluster, job, namespace, pod) group_right () pod:accel_pod_info:last
          )
      - record: pod_labels:accel_allocation_idle_seconds:rate5m
        expr: >-
          sum without (namespace, pod, owner_kind, owner, role) (
            pod:accel_allocation_idle_seconds:rate5m * on (cluster, job, namespace, pod) group_right () pod:accel_pod_info:last
          )
      - record: pod_labels:accel_allocation_energy_joules:rate5m
        expr: >-
          sum without (namespace, pod, owner_kind, owner, role) (
            pod:accel_allocation_energy_joules:rate5m * on (cluster, job, namespace, pod) group_right () pod:accel_pod_info:last
          )

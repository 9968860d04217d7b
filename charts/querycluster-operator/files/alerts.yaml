# `max by` drops the pod's labels, so that a new leader does not restart an alert's clock.
groups:
  - name: querycluster
    rules:
      - alert: QueryClusterOperatorDown
        expr: absent(querycluster_leader == 1)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No querycluster operator leads, or none is scraped.
          description: Queries still run, but nothing is repaired, scaled or swept, and the other alerts are blind.

      - alert: QueryClusterReconcilesFailing
        expr: |
          sum(rate(querycluster_reconciles_total{result="error"}[15m]))
            / sum(rate(querycluster_reconciles_total[15m])) > 0.25
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the operator's reconciles fail.
          description: Its log has the errors. Look for missing rights, a quota or an admission policy.

      - alert: QueryClusterNotReady
        expr: max by (namespace, name) (querycluster_cluster_available) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} serves no queries."
          description: "Run: kubectl querycluster status -n {{ $labels.namespace }} {{ $labels.name }}"

      - alert: QueryClusterStalled
        expr: max by (namespace, name) (querycluster_cluster_stalled) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.name }} needs an edit of its spec."
          description: "Run: kubectl querycluster status -n {{ $labels.namespace }} {{ $labels.name }}"

      - alert: QueryClusterSweepsFailing
        expr: max by (namespace, name) (querycluster_sweep_failures) >= 3
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Sweeps of {{ $labels.namespace }}/{{ $labels.name }} keep failing, so spool may be piling up."
          description: "Run: kubectl querycluster status -n {{ $labels.namespace }} {{ $labels.name }}"

      # The due time suits any schedule, which the age of the last sweep would not. A sweep may take two hours.
      - alert: QueryClusterSweepOverdue
        expr: time() - max by (namespace, name) (querycluster_next_sweep_timestamp_seconds) > 2 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A sweep of {{ $labels.namespace }}/{{ $labels.name }} is over two hours late."
          description: "Run: kubectl querycluster status -n {{ $labels.namespace }} {{ $labels.name }}"

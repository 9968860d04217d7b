# For `promtool test rules`. A sample is a minute, and time() starts at 0.
rule_files: [../../charts/querycluster-operator/files/alerts.yaml]
tests:
  - name: a standby alone is down, and a handover is not
    interval: 1m
    input_series:
      - {series: 'querycluster_leader{pod="a"}', values: 1+0x9 stale}
      - {series: 'querycluster_leader{pod="b"}', values: 0+0x11 1+0x17 0+0x20}
    alert_rule_test:
      - {alertname: QueryClusterOperatorDown, eval_time: 11m}
      - {alertname: QueryClusterOperatorDown, eval_time: 29m}
      - alertname: QueryClusterOperatorDown
        eval_time: 41m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No querycluster operator leads, or none is scraped.
              description: Queries still run, but nothing is repaired, scaled or swept, and the other alerts are blind.

  - name: lasting errors count, and stale passes and one burst do not
    interval: 1m
    input_series:
      - {series: 'querycluster_reconciles_total{result="ok"}', values: 0+1x120}
      - {series: 'querycluster_reconciles_total{result="stale"}', values: 0+2x120}
      - {series: 'querycluster_reconciles_total{result="error"}', values: 0+0x19 500+0x50 500+3x50}
    alert_rule_test:
      - {alertname: QueryClusterReconcilesFailing, eval_time: 33m}
      - {alertname: QueryClusterReconcilesFailing, eval_time: 65m}
      - alertname: QueryClusterReconcilesFailing
        eval_time: 110m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Over a quarter of the operator's reconciles fail.
              description: Its log has the errors. Look for missing rights, a quota or an admission policy.

  - name: a cluster that is down alerts on time across a handover, and one that serves while stalled alerts once
    interval: 1m
    input_series:
      - {series: 'querycluster_cluster_available{namespace="data", name="down", pod="a"}', values: 0+0x7 stale}
      - {series: 'querycluster_cluster_available{namespace="data", name="down", pod="b"}', values: _x8 0+0x20}
      - {series: 'querycluster_cluster_stalled{namespace="data", name="down"}', values: 0+0x30}
      - {series: 'querycluster_cluster_available{namespace="data", name="starting"}', values: 0+0x9 1+0x20}
      - {series: 'querycluster_cluster_available{namespace="data", name="invalid"}', values: 1+0x30}
      - {series: 'querycluster_cluster_ready{namespace="data", name="invalid"}', values: 0+0x30}
      - {series: 'querycluster_cluster_stalled{namespace="data", name="invalid"}', values: 1+0x30}
    alert_rule_test:
      - {alertname: QueryClusterNotReady, eval_time: 9m}
      - alertname: QueryClusterNotReady
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: data, name: down}
            exp_annotations:
              summary: data/down serves no queries.
              description: "Run: kubectl querycluster status -n data down"
      - alertname: QueryClusterStalled
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: data, name: invalid}
            exp_annotations:
              summary: data/invalid needs an edit of its spec.
              description: "Run: kubectl querycluster status -n data invalid"

  - name: failed sweeps alert unless a retry soon works
    interval: 1m
    input_series:
      - {series: 'querycluster_sweep_failures{namespace="data", name="denied"}', values: 1 2 3+0x20}
      - {series: 'querycluster_sweep_failures{namespace="data", name="blip"}', values: 1 2 4+0x8 0+0x10}
    alert_rule_test:
      - {alertname: QueryClusterSweepsFailing, eval_time: 9m}
      - alertname: QueryClusterSweepsFailing
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: data, name: denied}
            exp_annotations:
              summary: Sweeps of data/denied keep failing, so spool may be piling up.
              description: "Run: kubectl querycluster status -n data denied"

  - name: a late sweep alerts, and a daily or suspended one does not
    interval: 1m
    input_series:
      - {series: 'querycluster_next_sweep_timestamp_seconds{namespace="data", name="late"}', values: 0+0x150}
      - {series: 'querycluster_next_sweep_timestamp_seconds{namespace="data", name="daily"}', values: 86400+0x150}
      - {series: 'querycluster_next_sweep_timestamp_seconds{namespace="data", name="suspended"}', values: 0+0x9 stale}
    alert_rule_test:
      - {alertname: QueryClusterSweepOverdue, eval_time: 2h}
      - alertname: QueryClusterSweepOverdue
        eval_time: 140m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: data, name: late}
            exp_annotations:
              summary: A sweep of data/late is over two hours late.
              description: "Run: kubectl querycluster status -n data late"

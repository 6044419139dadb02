# SPDX-License-Identifier: GPL-2.0
# For Prometheus's rule_files.
groups:
  - name: strait
    rules:
      - alert: StraitLunStuck
        expr: max by (instance, disk) (strait_lun_stuck_seconds) > 30
        labels: {severity: critical}
        annotations:
          summary: The disk {{ $labels.disk }} of {{ $labels.instance }} has not answered for {{ $value }} s

      - alert: StraitNoActivePath
        expr: sum by (disk, wwid) (strait_alua_serving) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No head serves the disk {{ $labels.disk }}

      - alert: StraitTwoActiveHeads
        expr: count by (disk, wwid) (max by (instance, disk, wwid) (strait_alua_serving{wwid!=""}) == 1) > 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Two heads serve the disk {{ $labels.disk }}, and they share no locks

      - alert: StraitIoErrors
        expr: sum by (instance, disk) (increase(strait_lun_errors_total{operation!="other"}[5m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Reads or writes of the disk {{ $labels.disk }} have failed on {{ $labels.instance }}

      - alert: StraitOffTheLane
        expr: |
          sum by (instance, disk) (rate(strait_lun_express_commands_total[5m]))
            < 0.5 * (sum by (instance, disk) (rate(strait_lun_commands_total{operation!="other"}[5m])) > 100)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most I/O to the disk {{ $labels.disk }} goes through LIO; straitctl status on {{ $labels.instance }} says why

      - alert: StraitPoolExhausted
        expr: |
          strait_pool_bytes >= strait_pool_limit_bytes
            and on (instance) sum by (instance) (rate(strait_session_buffer_waits_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Commands wait for buffers of {{ $labels.adapter }} on {{ $labels.instance }}; raise pool_mib

      - alert: StraitLoginsRefused
        expr: increase(strait_refused_logins_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} keeps refusing logins; straitctl status there says whose'

      - alert: StraitMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~".*strait\\.prom"} > 300
        labels: {severity: warning}
        annotations:
          summary: strait-metrics.timer has stopped on {{ $labels.instance }}

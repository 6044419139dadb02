# SPDX-License-Identifier: GPL-2.0
# For `promtool test rules`: each alert fires for one instance, and not for the sound one.
rule_files: [../../../packaging/monitoring/alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'strait_lun_stuck_seconds{instance="a", disk="stuck"}', values: 40x30}
      - {series: 'strait_alua_serving{instance="a", disk="none", wwid="31"}', values: 0x30}
      - {series: 'strait_alua_serving{instance="b", disk="none", wwid="31"}', values: 0x30}
      - {series: 'strait_alua_serving{instance="a", disk="both", wwid="32"}', values: 1x30}
      - {series: 'strait_alua_serving{instance="b", disk="both", wwid="32"}', values: 1x30}
      - {series: 'strait_alua_serving{instance="a", disk="sound", wwid="33"}', values: 1x30}
      - {series: 'strait_alua_serving{instance="b", disk="sound", wwid="33"}', values: 0x30}
      - {series: 'strait_lun_errors_total{instance="a", disk="bad", operation="write"}', values: 0+1x30}
      - {series: 'strait_lun_errors_total{instance="b", disk="sound", operation="other"}', values: 0+1x30}
      - {series: 'strait_lun_commands_total{instance="a", disk="off", operation="read"}', values: 0+60000x30}
      - {series: 'strait_lun_express_commands_total{instance="a", disk="off"}', values: 0x30}
      - {series: 'strait_lun_commands_total{instance="b", disk="sound", operation="read"}', values: 0+60000x30}
      - {series: 'strait_lun_express_commands_total{instance="b", disk="sound"}', values: 0+59000x30}
      - {series: 'strait_pool_bytes{instance="a", adapter="x"}', values: 8x30}
      - {series: 'strait_pool_limit_bytes{instance="a", adapter="x"}', values: 8x30}
      - {series: 'strait_session_buffer_waits_total{instance="a"}', values: 0+1x30}
      - {series: 'strait_pool_bytes{instance="b", adapter="x"}', values: 8x30}
      - {series: 'strait_pool_limit_bytes{instance="b", adapter="x"}', values: 8x30}
      - {series: 'strait_session_buffer_waits_total{instance="b"}', values: 5x30}
      - {series: 'strait_refused_logins_total{instance="a"}', values: 0+1x30}
      - {series: 'strait_refused_logins_total{instance="b"}', values: 3x30}
      - {series: 'node_textfile_mtime_seconds{instance="a", file="/x/strait.prom"}', values: 0x30}
      - {series: 'node_textfile_mtime_seconds{instance="b", file="/x/strait.prom"}', values: 0+60x30}
    promql_expr_test:
      - expr: sum by (alertname, instance, disk) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {value: 1, labels: '{alertname="StraitLunStuck", instance="a", disk="stuck"}'}
          - {value: 1, labels: '{alertname="StraitNoActivePath", disk="none"}'}
          - {value: 1, labels: '{alertname="StraitTwoActiveHeads", disk="both"}'}
          - {value: 1, labels: '{alertname="StraitIoErrors", instance="a", disk="bad"}'}
          - {value: 1, labels: '{alertname="StraitOffTheLane", instance="a", disk="off"}'}
          - {value: 1, labels: '{alertname="StraitPoolExhausted", instance="a"}'}
          - {value: 1, labels: '{alertname="StraitLoginsRefused", instance="a"}'}
          - {value: 1, labels: '{alertname="StraitMetricsStale", instance="a"}'}

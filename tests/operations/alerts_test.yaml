# For `promtool test rules`. Each alert stays silent through a passing fault, fires at a lasting one, and ends with it.
rule_files: [../../deploy/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a member's own faults
    interval: 1m
    input_series:
      - {series: 'up{job="clhsm", instance="a"}', values: 1 0 1x2 0x9 1x9}
      - {series: 'up{job="other", instance="z"}', values: 0x24}
      - {series: 'clhsm_state{job="clhsm", instance="a", state="serving"}', values: 1 0 1x2 0x9 1x9}
      - {series: 'clhsm_state{job="clhsm", instance="a", state="cut-off"}', values: 0 1 0x2 1x9 0x9}
      - {series: 'clhsm_device_healthy{job="clhsm", instance="a", device="H100"}', values: 1 0 1x2 0x9 1x9}
      - {series: 'clhsm_store_writable{job="clhsm", instance="a"}', values: 1 0 1x2 0x9 1x9}
      - {series: 'clhsm_log_stuck{job="clhsm", instance="a"}', values: 0 1 0x2 1x9 0x9}
      - {series: 'clhsm_refusals_total{job="clhsm", instance="a", reason="queue"}', values: 0x4 1+1x9 10x9}
      - {series: 'clhsm_refusals_total{job="clhsm", instance="a", reason="malformed"}', values: 0+1x24}
    promql_expr_test:
      - {expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 1m, exp_samples: []}
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 14m
        exp_samples:
          - {labels: '{alertname="ClhsmDown"}', value: 1}
          - {labels: '{alertname="ClhsmNotServing"}', value: 1}
          - {labels: '{alertname="ClhsmDeviceSetAside"}', value: 1}
          - {labels: '{alertname="ClhsmStoreNotWritable"}', value: 1}
          - {labels: '{alertname="ClhsmLogStuck"}', value: 1}
          - {labels: '{alertname="ClhsmOverloaded"}', value: 1}
      - {expr: *firing, eval_time: 24m, exp_samples: []}
    alert_rule_test:
      - eval_time: 14m
        alertname: ClhsmNotServing
        exp_alerts:
          - exp_labels: {job: clhsm, instance: a, state: cut-off, severity: critical}
            exp_annotations: {summary: a is cut-off. `clhsm status` gives the reason.}

  - name: groups are judged apart
    interval: 1m
    input_series:
      - {series: 'clhsm_primary{job="clhsm-east", instance="a"}', values: 1 0 1x2 0x9 1x9}
      - {series: 'clhsm_primary{job="clhsm-west", instance="b"}', values: 1x24}
      - {series: 'clhsm_serving{job="clhsm-west", instance="b"}', values: 1x14 0x9}
      - {series: 'clhsm_primary{job="clhsm-west", instance="c"}', values: 0 1 0x2 1x19}
      - {series: 'clhsm_serving{job="clhsm-west", instance="c"}', values: 1x24}
      - {series: 'clhsm_member_reachable{job="clhsm-west", instance="c", member="b"}', values: 1 0 1x2 0x9 1x9}
      - {series: 'clhsm_member_diverged{job="clhsm-west", instance="c", member="b"}', values: 0 1 0x2 1x9 0x9}
      - {series: 'clhsm_lag_seconds{job="clhsm-east", instance="a"}', values: 0 5 0x2 30+60x9 0x9}
      - {series: 'clhsm_holds_authority{job="clhsm-west", instance="c"}', values: 0x14 1x9}
      - {series: 'clhsm_holds_authority{job="clhsm-alone", instance="d"}', values: 0x24}
    promql_expr_test:
      - {expr: *firing, eval_time: 1m, exp_samples: []}
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 14m
        exp_samples:
          - {labels: '{alertname="ClhsmNoPrimary", job="clhsm-east"}', value: 1}
          - {labels: '{alertname="ClhsmLagging", job="clhsm-east"}', value: 1}
          - {labels: '{alertname="ClhsmTwoPrimaries", job="clhsm-west"}', value: 1}
          - {labels: '{alertname="ClhsmMemberUnreachable", job="clhsm-west"}', value: 1}
          - {labels: '{alertname="ClhsmMemberDiverged", job="clhsm-west"}', value: 1}
          - {labels: '{alertname="ClhsmNoAuthority", job="clhsm-west"}', value: 1}
      - {expr: *firing, eval_time: 24m, exp_samples: []}

  - name: a loss counts even if it comes before the first scrape, and not for ever
    interval: 1m
    input_series:
      - {series: 'clhsm_losses_total{job="clhsm", instance="a"}', values: 1x400}
      - {series: 'clhsm_losses_total{job="clhsm", instance="b"}', values: 0x400}
      - {series: 'clhsm_syslog_lost_total{job="clhsm", instance="a"}', values: 0x9 3x390}
    promql_expr_test:
      - {expr: *firing, eval_time: 0m, exp_samples: [{labels: '{alertname="ClhsmChangesLost"}', value: 1}]}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="ClhsmChangesLost"}', value: 1}
          - {labels: '{alertname="ClhsmSyslogLosesEntries"}', value: 1}
      - {expr: *firing, eval_time: 370m, exp_samples: []}

  - name: what all members report gives one alert
    interval: 1m
    input_series:
      - {series: 'clhsm_locked_clients{job="clhsm", instance="a"}', values: 0x4 1x4 0x4}
      - {series: 'clhsm_locked_clients{job="clhsm", instance="b"}', values: 0x4 1x4 0x4}
      - {series: 'clhsm_role_locked{job="clhsm", instance="a", partition="core", role="user"}', values: 0x4 1x4 0x4}
      - {series: 'clhsm_audit_broken{job="clhsm", instance="a", partition="core"}', values: 0x4 1x4 0x4}
      - {series: 'clhsm_certificate_expiry_timestamp_seconds{job="clhsm", instance="a", name="udm"}',
         values: 2592270x9 9000000x4}
      - {series: 'clhsm_certificate_expiry_timestamp_seconds{job="clhsm", instance="b", name="udm"}',
         values: 2592270x9 9000000x4}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="ClhsmClientLockedOut"}', value: 1}
          - {labels: '{alertname="ClhsmRoleLockedOut"}', value: 1}
          - {labels: '{alertname="ClhsmAuditLogBroken"}', value: 1}
          - {labels: '{alertname="ClhsmCertificateExpiring"}', value: 1}
      - {expr: *firing, eval_time: 10m, exp_samples: []}

  - name: 588 of 1,500 SUCIs fail, where 4% did before
    interval: 1m
    input_series:
      - {series: 'clhsm_key_uses_total{job="clhsm", instance="a", partition="core", hn_id="1", result="good"}',
         values: &good 0+960x10 10512+912x14}
      - {series: 'clhsm_key_uses_total{job="clhsm", instance="b", partition="core", hn_id="1", result="good"}',
         values: *good}
      - {series: 'clhsm_key_uses_total{job="clhsm", instance="a", partition="core", hn_id="1", result="wrong_mac"}',
         values: 0+40x25}
      - {series: 'clhsm_key_uses_total{job="clhsm", instance="a", partition="core", hn_id="9", result="unknown_id"}',
         values: 0x10 548+548x14}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
    alert_rule_test:
      - eval_time: 24m
        alertname: ClhsmSucisFailing
        exp_alerts:
          - exp_labels: {job: clhsm, partition: core, severity: critical}
            exp_annotations: {summary: 39.2% of the SUCIs for core fail. See `clhsm key list`.}

  - name: one SUCI for a suspended key is enough
    interval: 1m
    input_series:
      - {series: 'clhsm_key_last_use_timestamp_seconds{job="clhsm", instance="a", hn_id="1", result="refused"}',
         values: _x5 300x20}
      - {series: 'clhsm_key_last_use_timestamp_seconds{job="clhsm", instance="a", hn_id="2", result="good"}',
         values: 0+60x25}
    promql_expr_test:
      - {expr: *firing, eval_time: 4m, exp_samples: []}
      - {expr: *firing, eval_time: 5m, exp_samples: [{labels: '{alertname="ClhsmRefusedKeyWanted"}', value: 1}]}
      - {expr: *firing, eval_time: 21m, exp_samples: []}

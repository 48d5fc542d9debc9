# Prometheus rules for clhsmd. Give each group a job of its own, with a name that starts with "clhsm".
# docs/guides/monitoring.md says what to do about each alert.
groups:
  - name: clhsm-members
    rules:
      - alert: ClhsmDown
        expr: up{job=~"clhsm.*"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer Prometheus."
      - alert: ClhsmNotServing
        expr: clhsm_state{state!="serving"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is {{ $labels.state }}. `clhsm status` gives the reason."
      - alert: ClhsmDeviceSetAside
        expr: clhsm_device_healthy == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} works without {{ $labels.device }}, which has failed."
      - alert: ClhsmOverloaded
        expr: rate(clhsm_refusals_total{reason=~"streams|sessions|queue|memory"}[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A client of {{ $labels.instance }} keeps meeting its limit on {{ $labels.reason }}."
      - alert: ClhsmStoreNotWritable
        expr: clhsm_store_writable == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its store. Its disk may be full."
      - alert: ClhsmLogStuck
        expr: clhsm_log_stuck == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "No one reads the log of {{ $labels.instance }}, so it drops lines."

  - name: clhsm-groups
    rules:
      - alert: ClhsmNoPrimary
        expr: sum by (job) (clhsm_primary) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has no primary, and stops when its leases end."
      - alert: ClhsmTwoPrimaries
        expr: sum by (job) (clhsm_primary * clhsm_serving) > 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has {{ $value }} primaries. Stop the old one."
      - alert: ClhsmMemberUnreachable
        expr: clhsm_member_reachable == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not hear from member {{ $labels.member }}."
      - alert: ClhsmLagging
        expr: clhsm_lag_seconds > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has not been in step for {{ $value | humanizeDuration }}."
      - alert: ClhsmMemberDiverged
        expr: clhsm_member_diverged == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Member {{ $labels.member }} holds changes that the primary lacks."
      # A counter can be past 0 at its first scrape, which increase() would miss.
      - alert: ClhsmChangesLost
        expr: clhsm_losses_total > 0 unless clhsm_losses_total == clhsm_losses_total offset 6h
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has found that changes were lost. Its log names them."
      - alert: ClhsmNoAuthority
        expr: clhsm_holds_authority == 0 and on (job, instance) clhsm_member_reachable
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} lacks authority.pem, so no member would follow its promotion."

  - name: clhsm-access
    rules:
      - alert: ClhsmClientLockedOut
        expr: max by (job) (clhsm_locked_clients) > 0
        labels: {severity: critical}
        annotations:
          summary: "Wrong PINs have locked out clients of {{ $labels.job }}. `clhsm status` names them."
      - alert: ClhsmRoleLockedOut
        expr: clhsm_role_locked == 1
        labels: {severity: critical}
        annotations:
          summary: "Wrong PINs have locked the {{ $labels.role }} of {{ $labels.partition }} out of {{ $labels.instance }}."
      - alert: ClhsmCertificateExpiring
        expr: min by (job, kind, name) (clhsm_certificate_expiry_timestamp_seconds) - time() < 30 * 86400
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.kind }} {{ $labels.name }} has {{ $value | humanizeDuration }} left."
      - alert: ClhsmAuditLogBroken
        expr: clhsm_audit_broken == 1
        labels: {severity: critical}
        annotations:
          summary: "The audit log of {{ $labels.partition }} on {{ $labels.instance }} has been tampered with."
      - alert: ClhsmSyslogLosesEntries
        expr: clhsm_syslog_lost_total > 0 unless clhsm_syslog_lost_total == clhsm_syslog_lost_total offset 1h
        labels: {severity: warning}
        annotations:
          summary: "Syslog has not taken audit entries from {{ $labels.instance }}."

  - name: clhsm-sucis
    rules:
      # Every member reports the whole group's counts, so they are not added up.
      - alert: ClhsmSucisFailing
        expr: |
          sum by (job, partition) (max without (instance) (rate(clhsm_key_uses_total{result!="good"}[5m])))
            / sum by (job, partition) (max without (instance) (rate(clhsm_key_uses_total[5m]))) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the SUCIs for {{ $labels.partition }} fail. See `clhsm key list`."
      - alert: ClhsmRefusedKeyWanted
        expr: time() - max by (job, partition, hn_id) (clhsm_key_last_use_timestamp_seconds{result="refused"}) < 900
        labels: {severity: warning}
        annotations:
          summary: "A SIM needs key {{ $labels.hn_id }} of {{ $labels.partition }}, which is suspended or out of date."

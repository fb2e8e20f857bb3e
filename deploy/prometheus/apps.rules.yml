# Tidegauge has already weighed the evidence, so these rules have no threshold and do not wait.
# Their names and labels are those of the alerts that it delivers itself, less alert_id.
groups:
  - name: tidegauge-apps
    rules:
      - alert: TidegaugeDrift
        expr: max by (app, environment, kind, layer) (tidegauge_alert_firing{kind="drift"}) == 1
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.app }} ({{ $labels.environment }}) has drifted, first in {{ $labels.layer }}
          runbook_url: docs/runbook.md#tidegaugedrift

      - alert: TidegaugeInvariant
        expr: max by (app, environment, kind, layer) (tidegauge_alert_firing{kind="invariant"}) == 1
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.app }} ({{ $labels.environment }}) caused an unapproved or repeated side
            effect
          runbook_url: docs/runbook.md#tidegaugeinvariant

      - alert: TidegaugeOutage
        expr: max by (app, environment, kind, layer) (tidegauge_alert_firing{kind="outage"}) == 1
        labels:
          severity: critical
        annotations:
          summary: Most requests of {{ $labels.app }} ({{ $labels.environment }}) are failing
          runbook_url: docs/runbook.md#tidegaugeoutage

      - alert: TidegaugeSilence
        expr: max by (app, environment, kind) (tidegauge_alert_firing{kind="silence"}) == 1
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.app }} ({{ $labels.environment }}) has stopped sending traces"
          runbook_url: docs/runbook.md#tidegaugesilence

# An app's alert can come twice: from Tidegauge itself, with an alert_id and the whole diagnosis,
# and from a Prometheus rule, without. Both fall in one group, where the first mutes the second.
route:
  receiver: on-call
  group_by: [alertname, app, environment]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 4h

receivers:
  # Until this is given an address, alerts show only on Alertmanager's own page.
  - name: on-call
    # webhook_configs: [{url: "http://pager.example/alerts"}]

inhibit_rules:
  # Not equal in layer: Tidegauge's labels stay as they were when the alert fired.
  - source_matchers: ['alert_id != ""']
    target_matchers: ['alert_id = ""']
    equal: [alertname, app, environment]

  # Past the limit on labels, the gauges no longer name the app.
  - source_matchers: ['alert_id != ""']
    target_matchers: ['alert_id = ""', 'app = "_other"']
    equal: [alertname]

  - source_matchers: ['alertname = "TidegaugeOutage"']
    target_matchers: ['alertname = "TidegaugeDrift"', 'app != "_other"']
    equal: [app, environment]

  - source_matchers: ['alertname = "TidegaugeDatabaseDown"']
    target_matchers: ['alertname = "TidegaugeSheddingLoad"']

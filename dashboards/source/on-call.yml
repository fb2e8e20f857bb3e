title: Tidegauge on call
uid: tidegauge-on-call
description: Is this app failing, in which layer, and since when? All of it is the traffic frame.
window: 5m

rows:
  Now:
    - title: Alerts
      description: >-
        Traffic frame. One incident is one alert. A drift alert names the earliest layer that
        explains the rise.
      unit: none
      type: stat
      height: 4
      states: {quiet: green, firing: red}
      queries:
        "{{kind}}": max by (kind) (tidegauge_alert_firing{$scope})

    - title: Requests in $window
      description: Traffic frame. Requests received, unweighted.
      unit: short
      type: stat
      width: 6
      height: 4
      queries:
        requests: max (tidegauge_requests{$scope, window="$window"})

    - title: Since the last trace
      description: Traffic frame. The time since the latest request ended.
      unit: s
      type: stat
      width: 6
      height: 4
      queries:
        age: time() - max (tidegauge_last_trace_timestamp_seconds{$scope})

    - title: Alerts over time
      description: Traffic frame. When each alert was firing.
      unit: none
      type: state-timeline
      states: {quiet: green, firing: red}
      queries:
        "{{kind}} {{layer}}": max by (kind, layer) (tidegauge_alert_firing{$scope})

    - title: First failure
      description: Traffic frame. Requests that failed first in each layer, of all requests.
      unit: percentunit
      stacked: true
      queries:
        "{{layer}}": max by (layer) (tidegauge_first_failure_ratio{$scope, window="$window"})

  Outcomes:
    - title: What users got
      description: >-
        Traffic frame. The five outcomes sum to 100%. Abstaining or refusing can be right.
      unit: percentunit
      stacked: true
      width: 8
      queries:
        "{{outcome}}": max by (outcome) (tidegauge_outcome_ratio{$scope, window="$window"})

    - title: Empty retrievals
      description: >-
        Traffic frame. Requests that retrieved nothing, of those with a retrieval, with the 95%
        interval.
      unit: percentunit
      width: 8
      queries:
        rate: max (tidegauge_empty_retrieval_ratio{$scope, window="$window"})
        low: max (tidegauge_empty_retrieval_ratio_low{$scope, window="$window"})
        high: max (tidegauge_empty_retrieval_ratio_high{$scope, window="$window"})

    - title: Latency
      description: Traffic frame. Weighted percentiles of the requests that state a latency.
      unit: s
      width: 8
      queries:
        "p{{percentile}}": max by (percentile) (tidegauge_latency_seconds{$scope, window="$window"})

  Layers:
    - title: Failures in $layer
      description: >-
        Traffic frame. Failures over the requests in which the layer ran, with the 95% interval. The
        worst case counts the unverified as failed.
      unit: percentunit
      width: 8
      height: 7
      for_each_layer: true
      queries:
        rate: max (tidegauge_layer_failure_ratio{$scope, window="$window", layer="$layer"})
        low: max (tidegauge_layer_failure_ratio_low{$scope, window="$window", layer="$layer"})
        high: max (tidegauge_layer_failure_ratio_high{$scope, window="$window", layer="$layer"})
        worst case: >-
          max (tidegauge_layer_failure_ratio_worst_high{$scope, window="$window", layer="$layer"})

    - title: Statuses in $layer
      description: >-
        Traffic frame. Requests by the status of this layer, unweighted. Only pass is a pass.
      unit: short
      width: 8
      height: 7
      stacked: true
      for_each_layer: true
      queries:
        "{{status}}": >-
          max by (status) (tidegauge_layer_requests{$scope, window="$window", layer="$layer"})

  Signs:
    - title: Signs
      description: >-
        Traffic frame. Requests that show each sign, of those that have what it needs. A sign is a
        hint, not a failure: its level means little, and its change much.
      unit: percentunit
      queries:
        "{{sign}} ({{layer}})": max by (sign, layer) (tidegauge_sign_ratio{$scope, window="$window"})
        "{{rate}} baseline": max by (rate) (tidegauge_drift_baseline{$scope, rate=~"sign.*"})

    - title: Requests behind the signs
      description: Traffic frame. The denominator of each sign's rate, unweighted.
      unit: short
      queries:
        "{{sign}}": max by (sign) (tidegauge_sign_denominator{$scope, window="$window"})

  Time and money:
    - title: Cost in $window
      description: >-
        Traffic frame. Of the calls that have a price, weighted.
      unit: currencyUSD
      width: 8
      queries:
        all: >-
          max (tidegauge_cost_dollars{$scope, window="$window"})
        failed requests: >-
          max (tidegauge_failed_cost_dollars{$scope, window="$window"})

    - title: Cost for each answered request
      description: >-
        Traffic frame. All cost, over the requests that were answered.
      unit: currencyUSD
      width: 8
      queries:
        cost: >-
          max (tidegauge_cost_per_answer_dollars{$scope, window="$window"})

    - title: Cost by model
      description: >-
        Traffic frame. Weighted. Unpriced calls are left out, and have a panel of their own.
      unit: currencyUSD
      width: 8
      stacked: true
      queries:
        "{{key}}": >-
          max by (key) (tidegauge_usage_cost_dollars{$scope, window="$window", by="model"})

    - title: Latency by layer
      description: >-
        Traffic frame. The weighted 95th percentile of the steps of each layer.
      unit: s
      width: 8
      queries:
        "{{key}}": >-
          max by (key) (tidegauge_usage_latency_seconds{$scope, window="$window", by="layer", percentile="95"})

    - title: Latency by model and tool
      description: >-
        Traffic frame. The weighted 95th percentile of their calls.
      unit: s
      width: 8
      queries:
        "model {{key}}": >-
          max by (key) (tidegauge_usage_latency_seconds{$scope, window="$window", by="model", percentile="95"})
        "tool {{key}}": >-
          max by (key) (tidegauge_usage_latency_seconds{$scope, window="$window", by="tool", percentile="95"})

    - title: Tokens and unpriced calls by model
      description: >-
        Traffic frame. Tokens are weighted, and calls are not.
      unit: short
      width: 8
      queries:
        "{{key}} {{direction}}": >-
          max by (key, direction) (tidegauge_usage_tokens{$scope, window="$window", by="model"})
        "{{key}} unpriced calls": >-
          max by (key) (tidegauge_usage_unpriced_calls{$scope, window="$window", by="model"})

  Drift:
    - title: Watched series
      description: >-
        Traffic frame. Every series that is away from its baseline shows here, consequences too. One
        that is learning cannot fire.
      unit: none
      type: state-timeline
      height: 10
      states: {watching: green, learning: blue, firing: red}
      queries:
        "{{rate}} {{direction}}": >-
          2 * max by (rate, direction) (tidegauge_drift_firing{$scope}) + max by (rate, direction)
          (tidegauge_drift_learning{$scope})

    - title: Failure rates and their baselines
      description: >-
        Traffic frame. Each layer's failure rate beside the usual level that the detector has
        learned.
      unit: percentunit
      height: 10
      queries:
        "{{layer}}": max by (layer) (tidegauge_layer_failure_ratio{$scope, window="$window"})
        "{{layer}} baseline": max by (layer) (tidegauge_drift_baseline{$scope, rate=~"failure.*"})

    - title: Baselines
      description: Traffic frame. The usual level of each watched rate.
      unit: percentunit
      type: bargauge
      height: 10
      queries:
        "{{rate}}": max by (rate) (tidegauge_drift_baseline{$scope, direction="rise"})

    - title: Smallest change revealed
      description: >-
        Traffic frame. The odds ratio that each series is set to reveal. It is larger where there
        are few events.
      unit: suffix:×
      type: bargauge
      height: 10
      queries:
        "{{rate}} {{direction}}": max by (rate, direction) (tidegauge_drift_detectable_odds{$scope})

  Versions:
    - title: End-to-end failures by version
      description: >-
        Traffic frame. The three versions seen most recently. They may have served different
        requests, so a gap need not be the doing of a version.
      unit: percentunit
      width: 8
      height: 10
      queries:
        "{{version}}": >-
          max by (version)
          (tidegauge_version_failure_ratio{$scope, window="$window", layer="end_to_end"})
        "{{version}} low": >-
          max by (version)
          (tidegauge_version_failure_ratio_low{$scope, window="$window", layer="end_to_end"})
        "{{version}} high": >-
          max by (version)
          (tidegauge_version_failure_ratio_high{$scope, window="$window", layer="end_to_end"})

    - title: Layer failures by version
      description: Traffic frame. Failures over the requests in which the layer ran.
      unit: percentunit
      type: bargauge
      width: 10
      height: 10
      queries:
        "{{layer}} {{version}}": >-
          max by (layer, version) (tidegauge_version_failure_ratio{$scope, window="$window"})

    - title: Requests by version
      description: Traffic frame. The denominators of the end-to-end rates, unweighted.
      unit: short
      width: 6
      height: 10
      stacked: true
      queries:
        "{{version}}": >-
          max by (version)
          (tidegauge_version_failure_denominator{$scope, window="$window", layer="end_to_end"})

title: Tidegauge evidence
uid: tidegauge-evidence
description: >-
  What each frame says of one app. Frames have different populations, so they are shown side by side
  and never combined.
window: 24h

rows:
  Side by side:
    - title: Traffic · observed failures
      description: >-
        Traffic frame. All requests received, weighted by their sample rates, with the 95% interval.
        It shows only what the traces themselves contradict. May gate a release.
      unit: percentunit
      type: stat
      width: 8
      height: 5
      queries:
        rate: max (tidegauge_layer_failure_ratio{$scope, window="$window", layer="end_to_end"})
        low: max (tidegauge_layer_failure_ratio_low{$scope, window="$window", layer="end_to_end"})
        high: max (tidegauge_layer_failure_ratio_high{$scope, window="$window", layer="end_to_end"})
        worst case: >-
          max (tidegauge_layer_failure_ratio_worst_high{$scope, window="$window",
          layer="end_to_end"})

    - title: Suite · success
      description: >-
        Suite frame. The fixed cases of the latest run. It describes those cases alone, so it has no
        interval. May gate a release.
      unit: percentunit
      type: stat
      width: 8
      height: 5
      queries:
        "{{suite}} {{version}}": max by (suite, version) (tidegauge_suite_success_ratio{$scope})

    - title: Feedback · satisfaction
      description: >-
        Feedback frame. Only the requests that users chose to rate, beside the share that they
        rated. May not gate a release.
      unit: percentunit
      type: stat
      width: 8
      height: 5
      queries:
        satisfied: max (tidegauge_feedback_satisfaction_ratio{$scope, window="$window"})
        rated: max (tidegauge_feedback_response_ratio{$scope, window="$window"})

    - title: Traffic · counts
      description: Traffic frame. The counts behind the rate above, unweighted.
      unit: short
      type: stat
      width: 8
      height: 5
      queries:
        failed: >-
          max (tidegauge_layer_failure_numerator{$scope, window="$window", layer="end_to_end"})
        requests: >-
          max (tidegauge_layer_failure_denominator{$scope, window="$window", layer="end_to_end"})

    - title: Suite · counts
      description: >-
        Suite frame. The counts behind the rate above. A case succeeds only if every repeat does.
      unit: short
      type: stat
      width: 8
      height: 5
      queries:
        "{{suite}} {{version}} succeeded": >-
          max by (suite, version) (tidegauge_suite_success_numerator{$scope})
        "{{suite}} {{version}} cases": >-
          max by (suite, version) (tidegauge_suite_success_denominator{$scope})

    - title: Feedback · counts
      description: >-
        Feedback frame. The counts behind the rates above. A request counts once, by its latest
        rating.
      unit: short
      type: stat
      width: 8
      height: 5
      queries:
        satisfied: max (tidegauge_feedback_satisfaction_numerator{$scope, window="$window"})
        rated: max (tidegauge_feedback_satisfaction_denominator{$scope, window="$window"})
        requests: max (tidegauge_feedback_response_denominator{$scope, window="$window"})

  Traffic:
    - title: Traffic · first failure
      description: Traffic frame. Requests that failed first in each layer, of all requests.
      unit: percentunit
      stacked: true
      queries:
        "{{layer}}": max by (layer) (tidegauge_first_failure_ratio{$scope, window="$window"})

    - title: Traffic · unverified
      description: >-
        Traffic frame. Requests in which a layer ran but the evidence cannot decide. The higher this
        is, the less a low failure rate means.
      unit: percentunit
      queries:
        "{{layer}}": max by (layer) (tidegauge_layer_unverified_ratio{$scope, window="$window"})

  Revisits:
    - title: Revisit · failures
      description: >-
        Revisit frame. A stratified random sample with people's verdicts, so it counts the failures
        that leave no mark. Each plan's latest, with its 95% interval. May gate a release.
      unit: percentunit
      type: stat
      queries:
        "{{plan}}": max by (plan) (tidegauge_revisit_failure_ratio{$scope, layer="end_to_end"})
        "{{plan}} low": >-
          max by (plan) (tidegauge_revisit_failure_ratio_low{$scope, layer="end_to_end"})
        "{{plan}} high": >-
          max by (plan) (tidegauge_revisit_failure_ratio_high{$scope, layer="end_to_end"})
        "{{plan}} worst case": >-
          max by (plan) (tidegauge_revisit_failure_ratio_worst_high{$scope, layer="end_to_end"})

    - title: Revisit · counts
      description: Revisit frame. Items drawn, those with a verdict, and those that failed.
      unit: short
      type: stat
      queries:
        "{{plan}} drawn": max by (plan) (tidegauge_revisit_response_denominator{$scope})
        "{{plan}} answered": max by (plan) (tidegauge_revisit_response_numerator{$scope})
        "{{plan}} failed": >-
          max by (plan) (tidegauge_revisit_failure_numerator{$scope, layer="end_to_end"})

    - title: Revisit · first failure
      description: Revisit frame. Requests that reviewers failed first in each layer.
      unit: percentunit
      type: bargauge
      queries:
        "{{plan}} {{layer}}": >-
          max by (plan, layer) (tidegauge_revisit_failure_ratio{$scope, layer!="end_to_end"})

    - title: Revisit · age
      description: Revisit frame. Time since its window ended. The gate takes none over 14 days old.
      unit: s
      type: stat
      queries:
        "{{plan}}": max by (plan) (tidegauge_revisit_age_seconds{$scope})

  Judges:
    - title: Judge · shadow pass rate
      description: >-
        Judge frame. A model's opinion of a sample of requests. It never pages and never gates a
        release.
      unit: percentunit
      queries:
        "{{judge}}": max by (judge) (tidegauge_shadow_judge_pass_ratio{$scope, window="$window"})
        "{{judge}} unscored": >-
          max by (judge) (tidegauge_shadow_judge_unscored_ratio{$scope, window="$window"})

    - title: Judge · against people
      description: >-
        Judge frame. How often it agreed with people's labels, and how often it passed what they
        failed. Absent while it is uncalibrated.
      unit: percentunit
      type: stat
      queries:
        "{{judge}} accuracy": max by (judge) (tidegauge_shadow_judge_accuracy_ratio{$scope})
        "{{judge}} false accepts": >-
          max by (judge) (tidegauge_shadow_judge_false_accept_ratio{$scope})

  Suites:
    - title: Suite · first failure
      description: Suite frame. Cases that failed first in each layer, of all cases.
      unit: percentunit
      type: bargauge
      height: 10
      queries:
        "{{layer}} {{suite}} {{version}}": >-
          max by (layer, suite, version) (tidegauge_suite_first_failure_ratio{$scope})

    - title: Suite · answer accuracy
      description: Suite frame. Cases answered rightly, of those answered.
      unit: percentunit
      type: bargauge
      width: 6
      height: 10
      queries:
        "{{suite}} {{version}}": >-
          max by (suite, version) (tidegauge_suite_answer_accuracy_ratio{$scope})

    - title: Suite · missing cases
      description: Suite frame. Cases that sent no trace. They stay in the denominator.
      unit: short
      type: stat
      width: 6
      height: 10
      queries:
        "{{suite}} {{version}}": max by (suite, version) (tidegauge_suite_missing_cases{$scope})

  Feedback:
    - title: Feedback · satisfaction and its bounds
      description: >-
        Feedback frame. The band runs from every unrated request being unsatisfying to every one
        being satisfying. It is not a confidence interval.
      unit: percentunit
      queries:
        satisfied: max (tidegauge_feedback_satisfaction_ratio{$scope, window="$window"})
        low: max (tidegauge_feedback_satisfaction_ratio_worst_low{$scope, window="$window"})
        high: max (tidegauge_feedback_satisfaction_ratio_worst_high{$scope, window="$window"})

    - title: Feedback · response
      description: Feedback frame. Requests rated, of all requests.
      unit: percentunit
      queries:
        rated: max (tidegauge_feedback_response_ratio{$scope, window="$window"})

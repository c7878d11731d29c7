# In each case "bad" must raise the alert, and "good" must not.
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: a replica is down for longer than a restart
    interval: 1m
    input_series:
      - series: 'up{job="arbiter", instance="bad"}'
        values: 1 1 0x10
      - series: 'up{job="arbiter", instance="good"}'
        values: 1 1 0 1x10
    alert_rule_test:
      - {alertname: ArbiterDown, eval_time: 2m, exp_alerts: []}
      - alertname: ArbiterDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: arbiter, instance: bad}
            exp_annotations: {summary: Prometheus cannot scrape the arbiter.}

  - name: no replica is being scraped
    interval: 1m
    alert_rule_test:
      - alertname: ArbiterDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: arbiter}
            exp_annotations: {summary: Prometheus cannot scrape the arbiter.}

  - name: the store stays down
    interval: 1m
    input_series:
      - series: 'arbiter_store_up{job="arbiter", instance="bad"}'
        values: 1 1 0x10
      - series: 'arbiter_store_up{job="arbiter", instance="good"}'
        values: 1 1 0 1x10
    alert_rule_test:
      - {alertname: ArbiterStoreDown, eval_time: 2m, exp_alerts: []}
      - alertname: ArbiterStoreDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: arbiter, instance: bad}
            exp_annotations: {summary: "The store is not answering, so no move is accepted."}

  - name: only the arbiter's own faults are errors
    interval: 1m
    input_series:
      - series: 'arbiter_calls_total{job="arbiter", instance="bad", code="OK"}'
        values: 0+180x20
      - series: 'arbiter_calls_total{job="arbiter", instance="bad", code="UNAVAILABLE"}'
        values: 0+60x20
      - series: 'arbiter_calls_total{job="arbiter", instance="good", code="OK"}'
        values: 0+60x20
      - series: 'arbiter_calls_total{job="arbiter", instance="good", code="FAILED_PRECONDITION"}'
        values: 0+600x20
      - series: 'arbiter_calls_total{job="arbiter", instance="idle", code="OK"}'
        values: 0x20
    promql_expr_test:
      - expr: instance:arbiter_call_errors:ratio_rate5m
        eval_time: 10m
        exp_samples:
          - {labels: 'instance:arbiter_call_errors:ratio_rate5m{instance="bad"}', value: 0.25}
          - {labels: 'instance:arbiter_call_errors:ratio_rate5m{instance="good"}', value: 0}
    alert_rule_test:
      - {alertname: ArbiterErrors, eval_time: 4m, exp_alerts: []}
      - alertname: ArbiterErrors
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad}
            exp_annotations: {summary: Over 1% of calls fail by the arbiter's fault.}

  - name: a match or a tournament is set aside
    interval: 1m
    input_series:
      - series: 'arbiter_matches_set_aside_total{job="arbiter", instance="bad"}'
        values: 0 0 0 1x10
      - series: 'arbiter_tournaments_set_aside_total{job="arbiter", instance="worse"}'
        values: 0 0 0 1x10
      - series: 'arbiter_matches_set_aside_total{job="arbiter", instance="good"}'
        values: 4x13
    alert_rule_test:
      - {alertname: ArbiterSetAside, eval_time: 2m, exp_alerts: []}
      - alertname: ArbiterSetAside
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: arbiter, instance: bad}
            exp_annotations: {summary: A stored match or tournament cannot be read. The log has its id.}
          - exp_labels: {severity: critical, job: arbiter, instance: worse}
            exp_annotations: {summary: A stored match or tournament cannot be read. The log has its id.}

  - name: a replica sets something aside as it starts, before it is first scraped
    interval: 1m
    input_series:
      - series: 'arbiter_matches_set_aside_total{job="arbiter", instance="bad"}'
        values: _ _ 1x20
      - series: 'arbiter_tournaments_set_aside_total{job="arbiter", instance="worse"}'
        values: _ _ 1x20
      - series: 'arbiter_matches_set_aside_total{job="arbiter", instance="good"}'
        values: _ _ 0x20
      - series: 'process_start_time_seconds{job="arbiter", instance="bad"}'
        values: _ _ 100x20
      - series: 'process_start_time_seconds{job="arbiter", instance="worse"}'
        values: _ _ 100x20
      - series: 'process_start_time_seconds{job="arbiter", instance="good"}'
        values: _ _ 100x20
    alert_rule_test:
      - alertname: ArbiterSetAside
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: arbiter, instance: bad}
            exp_annotations: {summary: A stored match or tournament cannot be read. The log has its id.}
          - exp_labels: {severity: critical, job: arbiter, instance: worse}
            exp_annotations: {summary: A stored match or tournament cannot be read. The log has its id.}
      - {alertname: ArbiterSetAside, eval_time: 20m, exp_alerts: []}

  - name: moves are slow, and slow simulations do not count
    interval: 1m
    input_series:
      - series: 'arbiter_call_duration_seconds_bucket{job="arbiter", instance="bad", method="MatchService/SubmitAction", le="0.25"}'
        values: 0+900x20
      - series: 'arbiter_call_duration_seconds_bucket{job="arbiter", instance="bad", method="MatchService/SubmitAction", le="1.0"}'
        values: 0+1000x20
      - series: 'arbiter_call_duration_seconds_bucket{job="arbiter", instance="bad", method="MatchService/SubmitAction", le="+Inf"}'
        values: 0+1000x20
      - series: 'arbiter_call_duration_seconds_bucket{job="arbiter", instance="good", method="MatchService/SubmitAction", le="0.25"}'
        values: 0+1000x20
      - series: 'arbiter_call_duration_seconds_bucket{job="arbiter", instance="good", method="MatchService/SubmitAction", le="1.0"}'
        values: 0+1000x20
      - series: 'arbiter_call_duration_seconds_bucket{job="arbiter", instance="good", method="MatchService/SubmitAction", le="+Inf"}'
        values: 0+1000x20
      - series: 'arbiter_call_duration_seconds_bucket{job="arbiter", instance="good", method="ClashService/EstimateOdds", le="0.25"}'
        values: 0+0x20
      - series: 'arbiter_call_duration_seconds_bucket{job="arbiter", instance="good", method="ClashService/EstimateOdds", le="1.0"}'
        values: 0+1000x20
      - series: 'arbiter_call_duration_seconds_bucket{job="arbiter", instance="good", method="ClashService/EstimateOdds", le="+Inf"}'
        values: 0+1000x20
    alert_rule_test:
      - {alertname: ArbiterSlowCalls, eval_time: 9m, exp_alerts: []}
      - alertname: ArbiterSlowCalls
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: Over 1% of MatchService calls take more than half a second.}

  - name: commits are slow
    interval: 1m
    input_series:
      - series: 'arbiter_commit_duration_seconds_bucket{job="arbiter", instance="bad", le="0.1"}'
        values: 0+900x20
      - series: 'arbiter_commit_duration_seconds_bucket{job="arbiter", instance="bad", le="0.5"}'
        values: 0+1000x20
      - series: 'arbiter_commit_duration_seconds_bucket{job="arbiter", instance="bad", le="+Inf"}'
        values: 0+1000x20
      - series: 'arbiter_commit_duration_seconds_bucket{job="arbiter", instance="good", le="0.1"}'
        values: 0+1000x20
      - series: 'arbiter_commit_duration_seconds_bucket{job="arbiter", instance="good", le="0.5"}'
        values: 0+1000x20
      - series: 'arbiter_commit_duration_seconds_bucket{job="arbiter", instance="good", le="+Inf"}'
        values: 0+1000x20
    alert_rule_test:
      - {alertname: ArbiterSlowCommits, eval_time: 9m, exp_alerts: []}
      - alertname: ArbiterSlowCommits
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: Over 1% of commits take more than 250 ms. Check the store's disk.}

  - name: stalls repeat
    interval: 1m
    input_series:
      - series: 'arbiter_stalls_total{job="arbiter", instance="bad"}'
        values: 0x15 1 2 3x5
      - series: 'arbiter_stalls_total{job="arbiter", instance="good"}'
        values: 0x15 1 2 2x5
    alert_rule_test:
      - {alertname: ArbiterStalls, eval_time: 17m, exp_alerts: []}
      - alertname: ArbiterStalls
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: arbiter, instance: bad}
            exp_annotations: {summary: Commits or the event loop stalled three times in 15 minutes.}

  - name: the event loop lags
    interval: 1m
    input_series:
      - series: 'arbiter_lag_seconds_bucket{job="arbiter", instance="bad", le="0.05"}'
        values: 0+900x20
      - series: 'arbiter_lag_seconds_bucket{job="arbiter", instance="bad", le="0.25"}'
        values: 0+1000x20
      - series: 'arbiter_lag_seconds_bucket{job="arbiter", instance="bad", le="+Inf"}'
        values: 0+1000x20
      - series: 'arbiter_lag_seconds_bucket{job="arbiter", instance="good", le="0.05"}'
        values: 0+1000x20
      - series: 'arbiter_lag_seconds_bucket{job="arbiter", instance="good", le="0.25"}'
        values: 0+1000x20
      - series: 'arbiter_lag_seconds_bucket{job="arbiter", instance="good", le="+Inf"}'
        values: 0+1000x20
    alert_rule_test:
      - {alertname: ArbiterLagging, eval_time: 9m, exp_alerts: []}
      - alertname: ArbiterLagging
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations: {summary: The event loop runs over 100 ms late. Add CPU or a replica.}

  - name: timeouts are both common and many
    interval: 1m
    input_series:
      - series: 'arbiter_actions_total{job="arbiter", instance="one", game="bad"}'
        values: 0+180x20
      - series: 'arbiter_timeouts_total{job="arbiter", instance="one", game="bad"}'
        values: 0+60x20
      - series: 'arbiter_actions_total{job="arbiter", instance="one", game="good"}'
        values: 0+6000x20
      - series: 'arbiter_timeouts_total{job="arbiter", instance="one", game="good"}'
        values: 0+60x20
      - series: 'arbiter_actions_total{job="arbiter", instance="one", game="quiet"}'
        values: 0+1x20
      - series: 'arbiter_timeouts_total{job="arbiter", instance="one", game="quiet"}'
        values: 0+1x20
    alert_rule_test:
      - {alertname: ArbiterManyTimeouts, eval_time: 9m, exp_alerts: []}
      - alertname: ArbiterManyTimeouts
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, game: bad}
            exp_annotations: {summary: Over 10% of decisions time out. Players may be unable to reach the arbiter.}

  - name: matches and streams near their own limits
    interval: 1m
    input_series:
      - series: 'arbiter_limit{job="arbiter", instance="bad", name="live_matches"}'
        values: 100x10
      - series: 'arbiter_limit{job="arbiter", instance="bad", name="streams"}'
        values: 10x10
      - series: 'arbiter_limit{job="arbiter", instance="good", name="live_matches"}'
        values: 100x10
      - series: 'arbiter_limit{job="arbiter", instance="good", name="streams"}'
        values: 10x10
      - series: 'arbiter_live_matches{job="arbiter", instance="bad", game="clash"}'
        values: 45x10
      - series: 'arbiter_live_matches{job="arbiter", instance="bad", game="color-clash"}'
        values: 45x10
      - series: 'arbiter_open_streams{job="arbiter", instance="bad"}'
        values: 9x10
      - series: 'arbiter_live_matches{job="arbiter", instance="good"}'
        values: 79x10
      - series: 'arbiter_open_streams{job="arbiter", instance="good"}'
        values: 8x10
    alert_rule_test:
      - {alertname: ArbiterNearLimit, eval_time: 4m, exp_alerts: []}
      - alertname: ArbiterNearLimit
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, name: live_matches}
            exp_annotations: {summary: Over 80% of the limit live_matches is used.}
          - exp_labels: {severity: warning, instance: bad, name: streams}
            exp_annotations: {summary: Over 80% of the limit streams is used.}

  - name: limits keep turning calls away
    interval: 1m
    input_series:
      - series: 'arbiter_refusals_total{job="arbiter", instance="bad", reason="LIMIT_REACHED"}'
        values: 0+120x20
      - series: 'arbiter_refusals_total{job="arbiter", instance="good", reason="LIMIT_REACHED"}'
        values: 0+30x20
      - series: 'arbiter_refusals_total{job="arbiter", instance="good", reason="NOT_YOUR_TURN"}'
        values: 0+600x20
    alert_rule_test:
      - {alertname: ArbiterAtLimit, eval_time: 9m, exp_alerts: []}
      - alertname: ArbiterAtLimit
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: arbiter, instance: bad, reason: LIMIT_REACHED}
            exp_annotations: {summary: Limits turn away more than one call a second.}

  - name: a failover loses moves
    interval: 1m
    input_series:
      - series: 'arbiter_store_losses_total{job="arbiter", instance="bad", lost="inputs"}'
        values: 0 0 0 1x30
      - series: 'arbiter_store_losses_total{job="arbiter", instance="good", lost="inputs"}'
        values: 2x33
    alert_rule_test:
      - {alertname: ArbiterStoreLoss, eval_time: 2m, exp_alerts: []}
      - alertname: ArbiterStoreLoss
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, job: arbiter, instance: bad, lost: inputs}
            exp_annotations: {summary: The store has lost acknowledged moves. The log names the matches.}
      - {alertname: ArbiterStoreLoss, eval_time: 25m, exp_alerts: []}

  - name: one replica is reloaded long after the other
    interval: 1m
    input_series:
      - series: 'arbiter_info{job="arbiter", instance="good", catalog_digest="new"}'
        values: 1x20
      - series: 'arbiter_info{job="arbiter", instance="bad", catalog_digest="old"}'
        values: 1x9 stale
      - series: 'arbiter_info{job="arbiter", instance="bad", catalog_digest="new"}'
        values: _x10 1x10
    alert_rule_test:
      - {alertname: ArbiterCatalogsDiffer, eval_time: 4m, exp_alerts: []}
      - alertname: ArbiterCatalogsDiffer
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: The replicas have different catalogs. New matches may get either.}
      - {alertname: ArbiterCatalogsDiffer, eval_time: 11m, exp_alerts: []}

  - name: ratings fall behind
    interval: 1m
    input_series:
      - series: 'arbiter_rating_delay_seconds{job="arbiter", instance="bad"}'
        values: 70+60x10
      - series: 'arbiter_rating_delay_seconds{job="arbiter", instance="good"}'
        values: 70 0x10
    alert_rule_test:
      - {alertname: ArbiterRatingsBehind, eval_time: 4m, exp_alerts: []}
      - alertname: ArbiterRatingsBehind
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: arbiter, instance: bad}
            exp_annotations: {summary: Results wait over a minute to be counted into ratings.}

  - name: callers are throttled for long
    interval: 1m
    input_series:
      - series: 'arbiter_throttled_total{job="arbiter", instance="bad", resource="loop"}'
        values: 0+1200x30
      - series: 'arbiter_throttled_total{job="arbiter", instance="good", resource="loop"}'
        values: 0+60x30
    alert_rule_test:
      - {alertname: ArbiterThrottling, eval_time: 14m, exp_alerts: []}
      - alertname: ArbiterThrottling
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, resource: loop}
            exp_annotations: {summary: Callers keep waiting for their allowance of loop.}

  - name: the workers' queue stays long
    interval: 1m
    input_series:
      - series: 'arbiter_worker_queue{job="arbiter", instance="bad"}'
        values: 30x15
      - series: 'arbiter_worker_queue{job="arbiter", instance="good"}'
        values: 30 30 0 30 2x12
    alert_rule_test:
      - {alertname: ArbiterWorkersBusy, eval_time: 9m, exp_alerts: []}
      - alertname: ArbiterWorkersBusy
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, job: arbiter, instance: bad}
            exp_annotations: {summary: Over ten jobs wait for a worker. Slow bots and simulations are late.}

  - name: a queue has enough players and makes no match
    interval: 1m
    input_series:
      - series: 'arbiter_quick_match_stuck_seconds{job="arbiter", instance="bad"}'
        values: 0+60x10
      - series: 'arbiter_quick_match_stuck_seconds{job="arbiter", instance="good"}'
        values: 30x10
    alert_rule_test:
      - alertname: ArbiterQueueStuck
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: arbiter, instance: bad}
            exp_annotations: {summary: Enough players wait for a quick match but none is made.}

  - name: a replica nears the end of its core
    interval: 1m
    input_series:
      - series: 'process_cpu_seconds_total{job="arbiter", instance="bad"}'
        values: 0+48x30
      - series: 'process_cpu_seconds_total{job="arbiter", instance="good"}'
        values: 0+30x30
    alert_rule_test:
      - alertname: ArbiterLittleHeadroom
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, job: arbiter, instance: bad}
            exp_annotations: {summary: The replica uses over 70% of its core. Add another before moves slow down.}

  - name: a flood lasts
    interval: 1m
    input_series:
      - series: 'arbiter_extra_seconds{job="arbiter", instance="bad"}'
        values: 3x10
      - series: 'arbiter_extra_seconds{job="arbiter", instance="good"}'
        values: 3 0x10
    alert_rule_test:
      - alertname: ArbiterFlooded
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: arbiter, instance: bad}
            exp_annotations: {summary: Calls wait to be accepted or are dropped. The log names the callers.}

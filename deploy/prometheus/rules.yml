# `promtool test rules rules_test.yml` holds each alert to a case that fires and one that does not.
groups:
  - name: arbiter
    rules:
      - record: game:arbiter_actions:rate5m
        expr: sum by (game) (rate(arbiter_actions_total{job="arbiter"}[5m]))
      - record: game:arbiter_timeouts:rate5m
        expr: sum by (game) (rate(arbiter_timeouts_total{job="arbiter"}[5m]))
      - record: game:arbiter_timeouts:ratio_rate5m
        expr: game:arbiter_timeouts:rate5m / ((game:arbiter_timeouts:rate5m + game:arbiter_actions:rate5m) > 0)
      - record: instance:arbiter_calls:rate5m
        expr: sum by (instance) (rate(arbiter_calls_total{job="arbiter"}[5m]))
      # Only the arbiter's own faults. An illegal move or a wrong key is the caller's.
      - record: instance:arbiter_call_errors:ratio_rate5m
        expr: |
          (
            sum by (instance) (rate(arbiter_calls_total{job="arbiter", code=~"INTERNAL|UNAVAILABLE|DATA_LOSS"}[5m]))
            or 0 * instance:arbiter_calls:rate5m
          ) / (instance:arbiter_calls:rate5m > 0)
      # Only MatchService, since ClashService's simulations are meant to take time.
      - record: instance:arbiter_call_duration_seconds:p99_rate5m
        expr: |
          histogram_quantile(0.99, sum by (instance, le) (
            rate(arbiter_call_duration_seconds_bucket{job="arbiter", method=~"MatchService/.*"}[5m])))
      - record: instance:arbiter_commit_duration_seconds:p99_rate5m
        expr: |
          histogram_quantile(0.99, sum by (instance, le) (
            rate(arbiter_commit_duration_seconds_bucket{job="arbiter"}[5m])))
      - record: instance:arbiter_lag_seconds:p99_rate5m
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(arbiter_lag_seconds_bucket{job="arbiter"}[5m])))
      - record: instance:arbiter_results_sent:rate5m
        expr: sum by (instance) (rate(arbiter_results_sent_total{job="arbiter"}[5m]))
      - record: game:arbiter_rated_results:rate5m
        expr: sum by (game) (rate(arbiter_rated_results_total{job="arbiter"}[5m]))
      - record: instance_name:arbiter_limit_used:ratio
        expr: |
          sum by (instance) (arbiter_live_matches{job="arbiter"})
            / on (instance) group_right () sum by (instance, name) (arbiter_limit{job="arbiter", name="live_matches"})
          or
          sum by (instance) (arbiter_open_streams{job="arbiter"})
            / on (instance) group_right () sum by (instance, name) (arbiter_limit{job="arbiter", name="streams"})

      - alert: ArbiterDown
        expr: up{job="arbiter"} == 0 or absent(up{job="arbiter"})
        for: 1m
        labels: {severity: critical}
        annotations: {summary: Prometheus cannot scrape the arbiter.}
      - alert: ArbiterStoreDown
        expr: arbiter_store_up{job="arbiter"} == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "The store is not answering, so no move is accepted."}
      - alert: ArbiterErrors
        expr: instance:arbiter_call_errors:ratio_rate5m > 0.01
        for: 5m
        labels: {severity: critical}
        annotations: {summary: Over 1% of calls fail by the arbiter's fault.}
      # A replica resumes its work before its first scrape, so what it sets aside then is never an increase.
      - alert: ArbiterSetAside
        expr: |
          increase(arbiter_matches_set_aside_total{job="arbiter"}[15m]) > 0
          or increase(arbiter_tournaments_set_aside_total{job="arbiter"}[15m]) > 0
          or (
            (arbiter_matches_set_aside_total{job="arbiter"} > 0 or arbiter_tournaments_set_aside_total{job="arbiter"} > 0)
            and time() - process_start_time_seconds{job="arbiter"} < 15 * 60
          )
        labels: {severity: critical}
        annotations: {summary: A stored match or tournament cannot be read. The log has its id.}
      - alert: ArbiterSlowCalls
        expr: instance:arbiter_call_duration_seconds:p99_rate5m > 0.5
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Over 1% of MatchService calls take more than half a second.}
      - alert: ArbiterSlowCommits
        expr: instance:arbiter_commit_duration_seconds:p99_rate5m > 0.25
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Over 1% of commits take more than 250 ms. Check the store's disk.}
      - alert: ArbiterStalls
        expr: increase(arbiter_stalls_total{job="arbiter"}[15m]) > 2.5
        labels: {severity: warning}
        annotations: {summary: Commits or the event loop stalled three times in 15 minutes.}
      - alert: ArbiterLagging
        expr: instance:arbiter_lag_seconds:p99_rate5m > 0.1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: The event loop runs over 100 ms late. Add CPU or a replica.}
      # The second clause keeps a few absent players on a quiet server from raising it.
      - alert: ArbiterManyTimeouts
        expr: game:arbiter_timeouts:ratio_rate5m > 0.1 and game:arbiter_timeouts:rate5m > 0.1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Over 10% of decisions time out. Players may be unable to reach the arbiter.}
      - alert: ArbiterNearLimit
        expr: instance_name:arbiter_limit_used:ratio > 0.8
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Over 80% of the limit {{ $labels.name }} is used."}
      - alert: ArbiterAtLimit
        expr: rate(arbiter_refusals_total{job="arbiter", reason="LIMIT_REACHED"}[5m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Limits turn away more than one call a second.}
      - alert: ArbiterStoreLoss
        expr: increase(arbiter_store_losses_total{job="arbiter"}[15m]) > 0
        labels: {severity: critical}
        annotations: {summary: The store has lost acknowledged moves. The log names the matches.}
      # The wait allows for a reload or a rollout to reach every replica.
      - alert: ArbiterCatalogsDiffer
        expr: count(count by (catalog_digest) (arbiter_info{job="arbiter"})) > 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: The replicas have different catalogs. New matches may get either.}
      - alert: ArbiterRatingsBehind
        expr: arbiter_rating_delay_seconds{job="arbiter"} > 60
        for: 5m
        labels: {severity: warning}
        annotations: {summary: Results wait over a minute to be counted into ratings.}
      - alert: ArbiterThrottling
        expr: sum by (instance, resource) (rate(arbiter_throttled_total{job="arbiter"}[5m])) > 10
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Callers keep waiting for their allowance of {{ $labels.resource }}."}
      - alert: ArbiterWorkersBusy
        expr: arbiter_worker_queue{job="arbiter"} > 10
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Over ten jobs wait for a worker. Slow bots and simulations are late.}
      - alert: ArbiterQueueStuck
        expr: arbiter_quick_match_stuck_seconds{job="arbiter"} > 120
        for: 2m
        labels: {severity: warning}
        annotations: {summary: Enough players wait for a quick match but none is made.}
      # A replica serves on one core, however many it has.
      - alert: ArbiterLittleHeadroom
        expr: rate(process_cpu_seconds_total{job="arbiter"}[5m]) > 0.7
        for: 15m
        labels: {severity: warning}
        annotations: {summary: The replica uses over 70% of its core. Add another before moves slow down.}
      - alert: ArbiterFlooded
        expr: arbiter_extra_seconds{job="arbiter"} > 1 or rate(arbiter_dropped_total{job="arbiter"}[5m]) > 1
        for: 2m
        labels: {severity: warning}
        annotations: {summary: Calls wait to be accepted or are dropped. The log names the callers.}

# For a Prometheus in the cluster that runs kubernetes/arbiter.yaml. Or copy the job into your own.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  # The rules and the dashboard expect this job name.
  - job_name: arbiter
    # The headless Service has an address for each pod. Change `default` to your namespace.
    dns_sd_configs:
      - names: [arbiter-metrics.default.svc.cluster.local]
        type: A
        port: 9464

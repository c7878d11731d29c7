global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  # Each replica by itself, never through the load balancer. The rules and the dashboard expect this job name.
  - job_name: arbiter
    static_configs:
      - targets: ["arbiter-1:9464", "arbiter-2:9464"]

# For `make serve` on the same machine. It scrapes often enough to draw a 30-second load test.
global:
  scrape_interval: 2s
  evaluation_interval: 2s

rule_files: [rules.yml]

scrape_configs:
  - job_name: arbiter
    static_configs:
      - targets: ["127.0.0.1:9464"]

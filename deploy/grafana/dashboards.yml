apiVersion: 1
providers:
  - name: arbiter
    type: file
    options: {path: /etc/grafana/dashboards}

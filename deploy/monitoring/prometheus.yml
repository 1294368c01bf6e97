# For compose.yaml. The alerts and the dashboard expect the job's name to be `upthread`.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: upthread
    authorization:
      credentials_file: /run/secrets/prometheus/key
    static_configs:
      - targets: ["rerank:7700", "rescore:7700", "resort:7700", "boards:7700", "admin:7700"]

global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: courtfuse
    dns_sd_configs:
      # Compose answers a service's name with the address of each replica.
      - names: [ingest, detector, projector, fuser, archiver, worker, web]
        type: A
        port: 9100
        refresh_interval: 5s

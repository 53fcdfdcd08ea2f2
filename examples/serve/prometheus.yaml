# The part of Prometheus's own configuration that scrapes each pod of either manifest.
rule_files:
  - alerts.yaml
scrape_configs:
  - job_name: healthkit
    # The labels `namespace` and `cluster` are the judged object's, not those of healthkit's pod.
    honor_labels: true
    kubernetes_sd_configs:
      - role: pod
        namespaces: {names: [healthkit]}
    relabel_configs:
      - {source_labels: [__meta_kubernetes_pod_container_port_name], regex: http, action: keep}
      - {source_labels: [__meta_kubernetes_pod_name], target_label: instance}

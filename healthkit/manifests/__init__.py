"""Files, folders and stdin as plain dicts, read the way Kubernetes reads YAML and JSON."""

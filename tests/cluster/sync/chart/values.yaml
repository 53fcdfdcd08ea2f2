# An existing namespace for the leader election's Role, where public charts use kube-system.
secondNamespace: ""
certgenTag: "1.0"
# Adds a field to the CRD, and uses it.
retries: null
podAnnotations: {}

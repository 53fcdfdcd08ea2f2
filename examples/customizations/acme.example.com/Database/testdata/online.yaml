apiVersion: acme.example.com/v1
kind: Database
metadata: {name: orders, namespace: shop, generation: 2}
spec: {replicas: 3}
status: {observedGeneration: 2, phase: Online, readyReplicas: 3}

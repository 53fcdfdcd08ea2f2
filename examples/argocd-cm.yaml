# Health scripts as Argo CD keeps them, in both key styles: healthkit check -f FILE -c examples/argocd-cm.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
data:
  resource.customizations.useOpenLibs.acme.example.com_Queue: "true"
  resource.customizations.health.acme.example.com_Queue: |
    local brokers = obj.status and obj.status.brokers or 0
    if brokers == 0 then
      return { status = "Progressing", message = "no broker is up yet" }
    end
    return { status = "Healthy", message = string.format("%d brokers are up", brokers) }
  # A ConfigMap's key cannot hold `*`, so wildcards go here.
  resource.customizations: |
    "*.cloud.example.com/*":
      health.lua: |
        if obj.status and obj.status.provisioned then
          return { status = "Healthy" }
        end
        return { status = "Progressing", message = "being provisioned" }

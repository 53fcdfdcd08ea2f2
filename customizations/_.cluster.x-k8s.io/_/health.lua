-- Follows Cluster API v1.13.0 (v1beta2) and v1.10.10 (v1beta1): controlplane/kubeadm/internal/controllers/status.go,
-- internal/controllers/{clusterresourceset,extensionconfig} and the provider contracts in internal/contract. Providers
-- report `ready` or `initialization`, failureMessage, and conditions.

local metadata, spec, status = obj.metadata or {}, obj.spec or {}, obj.status or {}
local kind = obj.kind or ""
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type or ""] = condition
end

local function is(name, value)
  return conditions[name] ~= nil and conditions[name].status == value
end

local function verdict(health, reason, message, condition)
  local words = condition and (condition.message ~= "" and condition.message or condition.reason)
  return { status = health, reason = reason, message = words and message .. ": " .. words or message }
end

local group = (obj.apiVersion or ""):match("^[^.]*")
if kind:find("Template$") or kind == "ClusterResourceSetBinding" or group == "clusterctl" then
  return verdict("Healthy", "Static", "has nothing to wait for")
end
local reports = status.ready ~= nil or conditions.Ready or group == "bootstrap"
local endings = { "Cluster", "ControlPlane", "Machine", "MachinePool", "Provider", "Proxy" }
for _, ending in ipairs(endings) do
  reports = reports or kind:sub(-#ending) == ending
end
reports = reports or kind == "ClusterResourceSet" or kind == "ExtensionConfig" or kind == "IPAddressClaim"
if not reports then
  return { status = "Healthy", defer = true }
end

if spec.paused or (metadata.annotations or {})["cluster.x-k8s.io/paused"] then
  return verdict("Suspended", "Paused", "paused by " .. (spec.paused and "spec.paused" or "cluster.x-k8s.io/paused"))
end
if is("Paused", "True") then
  return verdict("Suspended", "ClusterPaused", "paused with its Cluster", conditions.Paused)
end

if (status.failureMessage or status.failureReason or "") ~= "" then
  return verdict("Degraded", "Failed", "failed", { message = status.failureMessage, reason = status.failureReason })
end

local function cannotReconcile(condition, cause)
  local failed = verdict("Degraded", "ReconcileFailed", "cannot be reconciled", cause)
  -- status.observedGeneration stays behind when a reconciliation fails.
  failed.allowStale = condition.observedGeneration == (metadata.generation or 0)
  return failed
end

-- v1beta2 has no severities and hides some causes, but keeps the conditions of v1beta1 here.
local older = ((status.deprecated or {}).v1beta1 or {}).conditions or {}

if is("ResourcesApplied", "False") then
  local cause = conditions.ResourcesApplied
  for _, condition in ipairs(older) do
    if condition.type == "ResourcesApplied" and condition.status == "False" then
      cause = condition
    end
  end
  -- It is False until each new cluster answers. v1beta2 calls that an InternalError, and gives no cause.
  local words = cause.message or ""
  if cause.reason == "InternalError" or words:find("workload cluster is down") or words:find("cluster accessor") then
    return verdict("Progressing", "AwaitingCluster", "waiting for a cluster to answer", cause)
  end
  return cannotReconcile(conditions.ResourcesApplied, cause)
end
if is("Discovered", "False") then
  return verdict("Degraded", "NotDiscovered", "its extension does not answer", conditions.Discovered)
end

-- A control plane's etcd and pods are reported unhealthy whenever one of its machines joins or leaves.
-- So those two conditions count only further down, once all its machines are ready.
local members = { EtcdClusterHealthy = true, ControlPlaneComponentsHealthy = true }

local function reportsFailure(condition)
  -- A summary adds its source to the reason, as in "CloningFailed @ Machine/a".
  local reason = (condition.reason or ""):match("^%S*")
  if condition.status == "True" then
    return condition.type == "ScalingUp" and (condition.message or ""):find("Template does not exist")
  end
  if members[condition.type or ""] or reason:find("InspectionFailed$") then
    return false
  end
  return condition.severity == "Error"
    or reason == "InternalError"
    or (condition.status == "False" and (reason:find("Failed$") or reason == "PoolExhausted"))
end

local summary = conditions.ResourcesApplied or conditions.Discovered or conditions.Ready or conditions.Available
local updated = status.upToDateReplicas or status.updatedReplicas
local short = spec.replicas and updated and (updated < spec.replicas or (status.readyReplicas or 0) < spec.replicas)
local unready = summary and summary.status ~= "True"
if unready or short then
  -- Ready often says no more than "7 of 10 completed", so look for the step that failed.
  local failed
  for _, list in ipairs({ status.conditions or {}, older }) do
    for _, condition in ipairs(list) do
      if reportsFailure(condition) and (not failed or failed == summary) then
        failed = condition
      end
    end
  end
  if failed then
    return cannotReconcile(failed, failed)
  end
end
if unready then
  return verdict("Progressing", "NotReady", "waiting to be ready", summary)
end

-- It stays ready while it is upgraded or resized.
for _, condition in ipairs(status.conditions or {}) do
  local name = condition.type or ""
  local changing = name:find("Updating$") or name:find("Creating$") or name:find("^Scaling") or name == "RollingOut"
  if changing and condition.status == "True" then
    return verdict("Progressing", "Updating", name .. " is True", condition)
  end
end
if short then
  local counts = (status.readyReplicas or 0) .. " of " .. spec.replicas .. " machines ready"
  return verdict("Progressing", "Updating", counts .. ", " .. updated .. " up to date")
end
for _, name in ipairs({ "EtcdClusterHealthy", "ControlPlaneComponentsHealthy" }) do
  if is(name, "False") then
    return verdict("Degraded", "ControlPlaneUnhealthy", name .. " is False", conditions[name])
  end
end

if kind == "ClusterResourceSet" and not summary and status.observedGeneration then
  return verdict("Healthy", "NoClusters", "no Cluster matches it yet")
end
local started = status.initialization or {}
local provisioned = status.ready or started.provisioned or started.controlPlaneInitialized or started.dataSecretCreated
if provisioned or (status.addressRef or {}).name or (summary and status.ready == nil) then
  return verdict("Healthy", "Ready", "ready")
end
return verdict("Progressing", "Pending", "waiting for its provider, which starts once the object has an owner")

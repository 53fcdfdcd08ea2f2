-- Reads Cluster API's provider contracts (infrastructure, control plane, bootstrap) and its add-ons: `ready` or
-- `initialization`, failureMessage, and the conditions of v1beta1 or v1beta2.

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

-- Templates, identities and bindings never report.
local reports = status.ready ~= nil or conditions.Ready or kind == "ClusterResourceSet" or kind == "KubeadmConfig"
for _, ending in ipairs({ "Cluster", "ControlPlane", "Machine", "MachinePool", "Provider", "Proxy" }) do
  reports = reports or kind:sub(-#ending) == ending
end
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

local summary = conditions.ResourcesApplied or conditions.Ready or conditions.Available
if summary and summary.status ~= "True" then
  -- Ready often says no more than "7 of 10 completed", so look for the step that failed.
  local failed
  for _, condition in ipairs(status.conditions) do
    local broken = condition.severity == "Error" or condition.reason == "InternalError"
    if broken and condition.status ~= "True" and (not failed or failed == summary) then
      failed = condition
    end
  end
  if failed or is("ResourcesApplied", "False") then
    return verdict("Degraded", "ReconcileFailed", "cannot be reconciled", failed or summary)
  end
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
local updated = status.upToDateReplicas or status.updatedReplicas
if spec.replicas and updated and (updated < spec.replicas or (status.readyReplicas or 0) < spec.replicas) then
  local counts = (status.readyReplicas or 0) .. " of " .. spec.replicas .. " machines ready"
  return verdict("Progressing", "Updating", counts .. ", " .. updated .. " up to date")
end

if kind == "ClusterResourceSet" and not summary and status.observedGeneration then
  return verdict("Healthy", "NoClusters", "no Cluster matches it yet")
end
local started = status.initialization or {}
local provisioned = status.ready or started.provisioned or started.controlPlaneInitialized or started.dataSecretCreated
if provisioned or (summary and status.ready == nil) then
  return verdict("Healthy", "Ready", "ready")
end
return verdict("Progressing", "Pending", "waiting for its provider, which starts once the object has an owner")

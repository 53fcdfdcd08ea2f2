-- Reads the core kinds of Cluster API's cluster.x-k8s.io: phase and counts, with the severities of v1beta1's
-- conditions or the Available and RollingOut conditions of v1beta2.

local metadata, spec, status = obj.metadata or {}, obj.spec or {}, obj.status or {}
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

local settledPhase = {
  Cluster = "Provisioned",
  Machine = "Running",
  MachineDeployment = "Running",
  MachinePool = "Running",
}
local kind = obj.kind or ""
if not (settledPhase[kind] or kind == "MachineSet" or kind == "MachineHealthCheck" or kind == "ClusterClass") then
  return { status = "Healthy", defer = true }
end

if spec.paused or (metadata.annotations or {})["cluster.x-k8s.io/paused"] then
  return verdict("Suspended", "Paused", "paused by " .. (spec.paused and "spec.paused" or "cluster.x-k8s.io/paused"))
end
if is("Paused", "True") then
  return verdict("Suspended", "ClusterPaused", "paused with its Cluster", conditions.Paused)
end
if not next(status) then
  return verdict("Progressing", "Pending", "waiting for Cluster API to report on it")
end

if kind == "MachineHealthCheck" then
  local healthy, expected = status.currentHealthy or 0, status.expectedMachines or 0
  local counts = healthy .. " of " .. expected .. " machines healthy"
  local refusal = is("RemediationAllowed", "False") and conditions.RemediationAllowed or nil
  if healthy >= expected and not refusal then
    return verdict("Healthy", "MachinesHealthy", counts)
  end
  -- Machines that still boot count as unhealthy. Their own MachineDeployment holds the wave.
  local unhealthy = verdict("Degraded", "MachinesUnhealthy", counts, refusal)
  unhealthy.blocking = false
  return unhealthy
end

local summary = conditions.Available or conditions.Ready
if status.failureReason or status.failureMessage or status.phase == "Failed" then
  local cause = { message = status.failureMessage, reason = status.failureReason }
  local failed = verdict("Degraded", "Failed", "failed", next(cause) and cause or summary)
  -- A Machine is replaced, never repaired.
  failed.terminal = kind == "Machine"
  return failed
end
for _, condition in ipairs(status.conditions or {}) do
  local reason = condition.reason
  local broken = condition.severity == "Error" or reason == "InternalError" or reason == "ReconcileFailed"
  if broken and condition.status ~= "True" then
    return verdict("Degraded", "ReconcileFailed", (condition.type or "") .. " reports an error", condition)
  end
end

if is("HealthCheckSucceeded", "False") then
  return verdict("Degraded", "HealthCheckFailed", "failed its MachineHealthCheck", conditions.HealthCheckSucceeded)
end

local counts
if kind:find("^Machine.") and spec.replicas then
  local ready, updated = status.readyReplicas or 0, status.upToDateReplicas or status.updatedReplicas
  counts = ready .. " of " .. spec.replicas .. " machines ready" .. (updated and ", " .. updated .. " up to date" or "")
  if ready ~= spec.replicas or (status.replicas or 0) ~= spec.replicas or (updated or ready) < ready then
    return verdict("Progressing", "Scaling", counts, summary and summary.status ~= "True" and summary or nil)
  end
end
for _, name in ipairs({ "RollingOut", "ScalingUp", "ScalingDown", "Remediating", "Updating" }) do
  if is(name, "True") then
    return verdict("Progressing", name, name .. " is True", conditions[name])
  end
end
for _, name in ipairs({ "Available", "Ready", "TopologyReconciled", "VariablesReady", "VariablesReconciled" }) do
  if conditions[name] and not is(name, "True") then
    return verdict("Progressing", "NotReady", "waiting for " .. name, conditions[name])
  end
end
-- A Cluster is Provisioned as soon as its infrastructure is, long before its control plane answers.
if settledPhase[kind] and (status.phase ~= settledPhase[kind] or (kind == "Cluster" and not summary)) then
  return verdict("Progressing", "Provisioning", "not yet ready; its phase is " .. (status.phase or "Pending"))
end
return verdict("Healthy", "Ready", counts or "ready")

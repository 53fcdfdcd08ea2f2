-- Follows Cluster API v1.13.0 (v1beta2) and v1.10.10 (v1beta1): internal/controllers/*/*_status.go and
-- internal/controllers/topology/cluster/conditions.go. It reads the phase, counts and conditions of the core kinds.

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
local ready = summary and summary.status == "True"
if status.failureReason or status.failureMessage or status.phase == "Failed" then
  local cause = { message = status.failureMessage, reason = status.failureReason }
  local failed = verdict("Degraded", "Failed", "failed", next(cause) and cause or summary)
  -- A Machine is replaced, never repaired.
  failed.terminal = kind == "Machine"
  return failed
end

-- v1beta2 has no severities and no failureMessage, but keeps those of v1beta1 here.
local older = (status.deprecated or {}).v1beta1 or {}
if older.failureMessage and not ready then
  return verdict("Degraded", "Failed", "failed", { message = older.failureMessage })
end

-- Cluster API words these as failures, but each is part of creating or upgrading a cluster.
local function ordinary(reason, message)
  return reason == "NodeConditionsFailed" -- a node has no network yet
    or reason == "ProbeFailed" -- the new API server does not answer yet
    or reason == "PodMissing" -- a control plane machine is still joining
    or reason:find("InspectionFailed$")
    or (reason == "PreflightCheckFailed" and not message:find("version skew policy"))
    or message:find("^ClusterClass is not successfully reconciled")
end

local function reportsFailure(condition)
  -- A summary adds its source to the reason, as in "CloningFailed @ Machine/a".
  local reason, message = (condition.reason or ""):match("^%S*"), condition.message or ""
  if condition.status == "True" then
    return condition.type == "ScalingUp" and message:find("Template do[es]* not exist")
  end
  if ordinary(reason, message) then
    return false
  end
  if condition.severity == "Error" or reason == "InternalError" or reason == "ReconcileFailed" then
    return true
  end
  return not ready and condition.status == "False" and (reason:find("Failed$") or message:find("still exists$"))
end

for _, list in ipairs({ status.conditions or {}, not ready and older.conditions or {} }) do
  for _, condition in ipairs(list) do
    if reportsFailure(condition) then
      local failed = verdict("Degraded", "ReconcileFailed", (condition.type or "") .. " reports an error", condition)
      -- status.observedGeneration stays behind when a reconciliation fails.
      failed.allowStale = condition.observedGeneration == (metadata.generation or 0)
      return failed
    end
  end
end
if is("HealthCheckSucceeded", "False") then
  return verdict("Degraded", "HealthCheckFailed", "failed its MachineHealthCheck", conditions.HealthCheckSucceeded)
end

-- With OnDelete, old machines stay until someone deletes them.
local replaces = ((spec.rollout or spec).strategy or {}).type ~= "OnDelete"
local counts
if kind:find("^Machine.") and spec.replicas then
  -- The older count drops as soon as the template changes; upToDateReplicas follows a moment later.
  local running = status.readyReplicas or 0
  local updated = older.updatedReplicas or status.upToDateReplicas or status.updatedReplicas
  counts = running .. " of " .. spec.replicas .. " machines ready"
  counts = counts .. (updated and ", " .. updated .. " up to date" or "")
  local outdated = replaces and (updated or running) < running
  if running ~= spec.replicas or (status.replicas or 0) ~= spec.replicas or outdated then
    local cause = is("ScalingUp", "True") and conditions.ScalingUp or not ready and summary or nil
    return verdict("Progressing", "Scaling", counts, cause)
  end
end

-- Of a v1beta1 Cluster's conditions, only this newer one tells that its workers are being replaced.
for _, condition in ipairs((status.v1beta2 or {}).conditions or {}) do
  if condition.type == "RollingOut" then
    conditions.RollingOut = condition
  end
end
for _, name in ipairs({ "RollingOut", "ScalingUp", "ScalingDown", "Remediating", "Updating" }) do
  if is(name, "True") and (replaces or name ~= "RollingOut") then
    return verdict("Progressing", name, name .. " is True", conditions[name])
  end
end
local awaited = { "Available", "Ready", "NodeHealthy", "TopologyReconciled", "VariablesReady", "VariablesReconciled" }
for _, name in ipairs(awaited) do
  if conditions[name] and not is(name, "True") then
    return verdict("Progressing", "NotReady", "waiting for " .. name, conditions[name])
  end
end

-- Another controller writes this condition, so status.observedGeneration does not speak for it.
local topology = (conditions.TopologyReconciled or {}).observedGeneration
if topology and metadata.generation and topology < metadata.generation then
  return verdict("Progressing", "StaleStatus", "waiting for its topology to reach generation " .. metadata.generation)
end
-- A Cluster is Available before all its machines are ready.
for _, part in ipairs({ "controlPlane", "workers" }) do
  local machines = status[part] or {}
  if machines.readyReplicas and machines.readyReplicas < (machines.desiredReplicas or 0) then
    local message = part .. ": " .. machines.readyReplicas .. " of " .. machines.desiredReplicas .. " machines ready"
    return verdict("Progressing", "Scaling", message)
  end
end
-- A Cluster is Provisioned as soon as its infrastructure is, long before its control plane answers.
if settledPhase[kind] and (status.phase ~= settledPhase[kind] or (kind == "Cluster" and not summary)) then
  return verdict("Progressing", "Provisioning", "not yet ready; its phase is " .. (status.phase or "Pending"))
end
-- The first write to a ClusterClass is only Paused=False.
local checked = conditions.VariablesReady or conditions.VariablesReconciled or status.observedGeneration
if kind == "ClusterClass" and not checked then
  return verdict("Progressing", "Pending", "waiting for Cluster API to report on it")
end
return verdict("Healthy", "Ready", counts or "ready")

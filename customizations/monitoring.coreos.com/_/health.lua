-- Reads the status of the Prometheus Operator's monitoring.coreos.com: Available and Reconciled on the kinds that run
-- pods, and the bindings that newer releases write on the kinds that configure them.

local metadata, spec, status = obj.metadata or {}, obj.spec or {}, obj.status or {}
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type or ""] = condition
end

local function verdict(health, reason, message, condition)
  local words = condition and (condition.message ~= "" and condition.message or condition.reason)
  return { status = health, reason = reason, message = words and message .. ": " .. words or message }
end

local workloads = { Prometheus = true, PrometheusAgent = true, Alertmanager = true, ThanosRuler = true }
if not workloads[obj.kind or ""] then
  for _, binding in ipairs(status.bindings or {}) do
    for _, condition in ipairs(binding.conditions or {}) do
      local current = (condition.observedGeneration or metadata.generation or 0) >= (metadata.generation or 0)
      if condition.type == "Accepted" and condition.status == "False" and current then
        return verdict("Degraded", "Rejected", "rejected by " .. (binding.name or "a workload"), condition)
      end
    end
  end
  return { status = "Healthy", defer = true }
end

if spec.paused then
  return verdict("Suspended", "Paused", "paused by spec.paused")
end
local available, reconciled = conditions.Available or {}, conditions.Reconciled or {}
if reconciled.status == "False" then
  return verdict("Degraded", "ReconciliationFailed", "cannot be reconciled", reconciled)
end
if not available.status then
  return verdict("Progressing", "Pending", "waiting for the Prometheus Operator to report on it")
end

local desired, updated = (spec.replicas or 1) * (spec.shards or 1), status.updatedReplicas
local counts = (status.availableReplicas or 0) .. " of " .. desired .. " replicas available"
if available.status == "True" then
  if updated and updated < (status.replicas or 0) then
    return verdict("Progressing", "RollingOut", counts .. ", " .. updated .. " updated")
  end
  return verdict("Healthy", "Available", counts)
end

-- No pod is ready at a first start or while one replays its log, so it gets the ten minutes that a Deployment would.
-- Timestamps in UTC compare as text.
local starting = (available.lastTransitionTime or "") > os.date("!%Y-%m-%dT%H:%M:%SZ", os.time() - 600)
if available.status == "False" and not starting then
  return verdict("Degraded", "Unavailable", counts, available)
end
return verdict("Progressing", "PodsNotReady", counts, available)

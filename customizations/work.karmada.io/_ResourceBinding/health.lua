-- Reads aggregatedStatus of Karmada's ResourceBinding and ClusterResourceBinding in work.karmada.io/v1alpha2.

local spec, status = obj.spec or {}, obj.status or {}

local function waiting(reason, message)
  return { status = "Progressing", reason = reason, message = message }
end

local suspension = spec.suspension or {}
if suspension.dispatching or suspension.scheduling then
  return { status = "Suspended", reason = "Suspended", message = "suspended in its spec", blocking = false }
end

local reported = {}
for _, member in ipairs(status.aggregatedStatus or {}) do
  local name = member.clusterName or "a cluster"
  reported[name] = true
  if not member.applied then
    local words = member.appliedMessage and ": " .. member.appliedMessage or ""
    return { status = "Degraded", reason = "NotApplied", message = "not applied to " .. name .. words }
  end
  -- Unknown is all that Karmada says of a kind for which it has no health interpreter.
  if member.health == "Unhealthy" then
    return { status = "Degraded", reason = "Unhealthy", message = "unhealthy on " .. name }
  end
end

for _, condition in ipairs(status.conditions or {}) do
  if condition.type == "Scheduled" and condition.status ~= "True" then
    return waiting("NotScheduled", condition.message or "waiting to be scheduled")
  end
end
for _, cluster in ipairs(spec.clusters or {}) do
  if not reported[cluster.name or ""] then
    return waiting("Propagating", "waiting for " .. tostring(cluster.name) .. " to report")
  end
end
if next(reported) == nil then
  return waiting("Propagating", "no cluster has reported yet")
end
-- The binding of a dependency follows its owner, and is never scheduled.
local generation = (obj.metadata or {}).generation or 0
if (status.schedulerObservedGeneration or generation) < generation then
  return waiting("StaleStatus", "waiting for the scheduler to observe generation " .. generation)
end
return { status = "Healthy", reason = "FullyApplied" }

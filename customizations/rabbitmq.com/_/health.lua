-- Reads the conditions of rabbitmq.com: the cluster operator's RabbitmqCluster, and Ready on the topology operator's kinds.

local conditions = {}
for _, condition in ipairs((obj.status or {}).conditions or {}) do
  conditions[condition.type or ""] = condition
end

local function described(condition)
  return condition.message or condition.reason or (condition.type .. " is " .. tostring(condition.status))
end

if obj.kind == "RabbitmqCluster" and ((obj.metadata or {}).labels or {})["rabbitmq.com/pauseReconciliation"] == "true" then
  local message = "paused by the label rabbitmq.com/pauseReconciliation"
  return { status = "Suspended", reason = "Paused", message = message, blocking = false, allowStale = true }
end

local outcome = conditions.ReconcileSuccess or conditions.Ready or {}
if outcome.status == "False" then
  -- observedGeneration moves only after a success, so a failure would look stale for ever.
  return { status = "Degraded", reason = outcome.reason or "Failed", message = described(outcome), allowStale = true }
end

if obj.kind == "RabbitmqCluster" then
  if (obj.spec or {}).replicas == 0 then
    return { status = "Suspended", reason = "ScaledToZero", message = "scaled to zero", blocking = false }
  end
  -- NoWarnings is advice about resource limits, not health.
  for _, name in ipairs({ "AllReplicasReady", "ClusterAvailable", "ReconcileSuccess" }) do
    local condition = conditions[name] or { message = "waiting for the operator to report " .. name }
    if condition.status ~= "True" then
      return { status = "Progressing", reason = condition.reason or "Pending", message = described(condition) }
    end
  end
  return { status = "Healthy", reason = "Ready" }
end

if outcome.status == "True" then
  return { status = "Healthy", reason = "Ready" }
end
if obj.status ~= nil and conditions.Ready == nil then
  return { status = "Unknown", reason = "NoReadyCondition", message = "its status has no Ready condition" }
end
return { status = "Progressing", reason = "Pending", message = "waiting for the operator to declare it" }

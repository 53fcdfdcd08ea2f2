-- Reads DeploymentConfigStatus of apps.openshift.io/v1: the counts, and the Progressing and ReplicaFailure conditions.

local spec, status = obj.spec or {}, obj.status or {}
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type or ""] = condition
end

local function verdict(health, reason, message, condition)
  local words = condition and (condition.message ~= "" and condition.message or condition.reason)
  return { status = health, reason = reason, message = words and message .. ": " .. words or message }
end

if spec.paused then
  return verdict("Suspended", "Paused", "paused by spec.paused")
end

-- A test deployment is scaled to zero after each rollout.
local desired = spec.test and 0 or spec.replicas or 1
local replicas, available = status.replicas or 0, status.availableReplicas or 0
local counts = available .. " of " .. desired .. " replicas available"

local progress = conditions.Progressing or {}
if progress.status == "False" then
  return verdict("Degraded", "RolloutFailed", counts, progress)
end
if (conditions.ReplicaFailure or {}).status == "True" then
  return verdict("Degraded", "ReplicaFailure", counts, conditions.ReplicaFailure)
end
-- Unknown means that the deployer pod has not started, so these pods are not a rollout's new ones.
if progress.status == "Unknown" and replicas > 0 and available == 0 then
  return verdict("Degraded", "Unavailable", counts .. ", and no rollout has started", progress)
end
if progress.reason == "NewReplicationControllerAvailable" and available >= desired and replicas <= desired then
  return verdict("Healthy", "RolledOut", counts)
end
if (status.latestVersion or 0) == 0 and not progress.status then
  return verdict("Progressing", "Pending", "waiting for a trigger to start its first rollout")
end
return verdict("Progressing", "RollingOut", counts, progress)

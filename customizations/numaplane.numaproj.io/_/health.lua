-- Reads the phase and conditions that the rollouts of numaplane.numaproj.io/v1alpha1 share.

if obj.kind == "NumaflowControllerDefinition" then
  return { defer = true, status = "Healthy" }
end

local status, spec = obj.status or {}, obj.spec or {}
local generation = (obj.metadata or {}).generation or 0
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type or ""] = condition
end
local child = conditions.ChildResourcesHealthy or {}
local upgrade = conditions.ProgressiveUpgradeSucceeded or {}

if status.phase == "Failed" then
  return { status = "Degraded", reason = "Failed", message = status.message or "phase is Failed" }
end
-- The outcome of an upgrade stays in place after the spec has moved on.
if upgrade.status == "False" and (upgrade.observedGeneration or generation) >= generation then
  return { status = "Degraded", reason = "UpgradeFailed", message = upgrade.message or "the upgrade failed" }
end
if (status.upgradeInProgress or "") ~= "" then
  return { status = "Progressing", reason = "Upgrading", message = "upgrading by strategy " .. status.upgradeInProgress }
end
if status.phase ~= "Deployed" then
  return { status = "Progressing", reason = "Pending", message = "waiting for Numaplane to deploy it" }
end

local paused = conditions.PipelinePausingOrPaused or conditions.MonoVertexPausingOrPaused or {}
local lifecycle = ((spec.pipeline or spec.monoVertex or {}).spec or {}).lifecycle or {}
if lifecycle.desiredPhase == "Paused" and paused.status == "True" then
  if paused.reason == "Pausing" then
    return { status = "Progressing", reason = "Pausing", message = "waiting for it to pause" }
  end
  return { status = "Suspended", reason = "Paused", message = "paused by its lifecycle", blocking = false }
end
if child.status == "False" and child.reason ~= "Progressing" then
  return { status = "Degraded", reason = child.reason or "ChildFailed", message = child.message or "its child failed" }
end
if child.status ~= "True" then
  return { status = "Progressing", reason = "ChildNotReady", message = "waiting for its child to become healthy" }
end
return { status = "Healthy", reason = "Deployed", message = paused.status == "True" and paused.message or nil }

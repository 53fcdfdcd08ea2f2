-- Reads the replica counts of OpenKruise's CloneSet, Advanced StatefulSet, Advanced DaemonSet, SidecarSet and
-- GameServerSet.

local spec, status = obj.spec or {}, obj.status or {}
if not ({ CloneSet = true, DaemonSet = true, GameServerSet = true, SidecarSet = true, StatefulSet = true })[obj.kind] then
  return { status = "Healthy", defer = true }
end
if (status.observedGeneration or 0) == 0 then
  return { status = "Progressing", reason = "AwaitingStatus", message = "waiting for OpenKruise to report" }
end

local wanted, total, updated, available
if obj.kind == "DaemonSet" then
  wanted = status.desiredNumberScheduled or 0
  total, updated, available = wanted, status.updatedNumberScheduled or 0, status.numberAvailable or 0
elseif obj.kind == "SidecarSet" then
  wanted = status.matchedPods or 0
  total, updated, available = wanted, status.updatedPods or 0, status.readyPods or 0
else
  wanted, total = spec.replicas or 1, status.replicas or 0
  updated = status.updatedReplicas or status.updatedReadyReplicas or 0
  available = status.availableReplicas or status.readyReplicas or status.updatedAvailableReplicas or status.updatedReadyReplicas or 0
end
local counts = updated .. " of " .. wanted .. " pods updated, " .. available .. " available"

local strategy = spec.updateStrategy or {}
local rolling = strategy.rollingUpdate or strategy
-- A SidecarSet with a selector in its strategy updates only the pods that it selects.
local leavesOldPods = strategy.type == "OnDelete" or strategy.type == "NotUpdate" or strategy.selector ~= nil
local rolledOut = leavesOldPods or (updated >= wanted and updated >= total)
local done = rolledOut and available >= wanted
if rolling.paused then
  return { status = "Suspended", reason = "Paused", message = "its update is paused; " .. counts, blocking = not done }
end
if done then
  return { status = "Healthy", reason = "Available", message = counts }
end

local failures = { FailedCreatePod = true, FailedScale = true, FailedUpdate = true, FailedUpdatePod = true }
for _, condition in ipairs(status.conditions or {}) do
  local overdue = condition.reason == "ProgressDeadlineExceeded"
  if overdue or (failures[condition.type] and condition.status == "True") then
    local reason = overdue and condition.reason or condition.type
    return { status = "Degraded", reason = reason, message = (condition.message or reason) .. "; " .. counts }
  end
end

-- The partition is how many pods keep the old revision: a number, or a percentage that is rounded up.
local percent = tostring(rolling.partition):match("^(%d+)%%$")
local kept = percent and math.ceil(wanted * tonumber(percent) / 100) or tonumber(rolling.partition or 0) or 0
if kept > 0 and updated < wanted and updated >= (status.expectedUpdatedReplicas or wanted - kept) then
  local message = "held at partition " .. rolling.partition .. "; " .. counts
  return { status = "Suspended", reason = "PartitionReached", message = message, blocking = available < wanted }
end
return { status = "Progressing", reason = rolledOut and "PodsUnavailable" or "RollingOut", message = counts }

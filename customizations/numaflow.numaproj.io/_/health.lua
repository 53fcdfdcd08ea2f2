-- Reads the phase and conditions that Pipeline, MonoVertex, Vertex and InterStepBufferService share in
-- numaflow.numaproj.io/v1alpha1. The phase is Running as soon as the children exist, so the conditions decide.

local os = require("os")
local status = obj.status or {}
local phase = status.phase or ""

-- Every start goes through these reasons. Numaflow has no progress deadline, so this borrows a Deployment's.
local STARTING = { Progressing = true, Unavailable = true, NoPodsFound = true }
local DEADLINE_SECONDS = 600

local function overdue(condition)
  local year, month, day, hour, min, sec =
    string.match(condition.lastTransitionTime or "", "^(%d+)-(%d+)-(%d+)T(%d+):(%d+):(%d+)")
  if not year then
    return false
  end
  local since = { year = year, month = month, day = day, hour = hour, min = min, sec = sec }
  for field, digits in pairs(since) do
    since[field] = tonumber(digits)
  end
  return os.time() - os.time(since) > DEADLINE_SECONDS
end

local function verdict(health, condition)
  local message = (condition.type or "a condition") .. ": " .. (condition.message or tostring(condition.status))
  return { status = health, reason = condition.reason or "NotReady", message = message }
end

if phase == "Failed" then
  return { status = "Degraded", reason = "Failed", message = status.message or "phase is Failed" }
end
if ((obj.metadata or {}).labels or {})["numaplane.numaproj.io/progressive-result-state"] == "failed" then
  return { status = "Degraded", reason = "UpgradeFailed", message = "it failed Numaplane's progressive upgrade" }
end
local pause_wanted = ((obj.spec or {}).lifecycle or {}).desiredPhase == "Paused"
if pause_wanted and phase == "Paused" then
  return { status = "Suspended", reason = "Paused", message = "paused by its lifecycle", blocking = false }
end
if pause_wanted then
  return { status = "Progressing", reason = "Pausing", message = "waiting for it to pause" }
end
if phase ~= "Running" then
  local message = phase == "" and "waiting for Numaflow to report" or "phase is " .. phase
  return { status = "Progressing", reason = "Pending", message = message }
end

local waiting
for _, condition in ipairs(status.conditions or {}) do
  if condition.status == "False" and (not STARTING[condition.reason or ""] or overdue(condition)) then
    return verdict("Degraded", condition)
  end
  if condition.status ~= "True" then
    waiting = waiting or verdict("Progressing", condition)
  end
end
-- Between two steps of a rolling update every pod is healthy.
local updated, desired = status.updatedReplicas or 0, status.desiredReplicas or 0
if not waiting and status.currentHash ~= status.updateHash and updated < desired then
  return { status = "Progressing", reason = "RollingOut", message = updated .. " of " .. desired .. " pods updated" }
end
return waiting or { status = "Healthy", reason = "Running" }

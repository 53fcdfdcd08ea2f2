-- Follows Argo Rollouts v1.9.1, utils/rollout/rolloututil.go: the phase or, before 1.0, the counts and hashes.

local metadata, spec, status = obj.metadata or {}, obj.spec or {}, obj.status or {}
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type or ""] = condition
end

local function verdict(health, reason, message, condition)
  local words = condition and (condition.message ~= "" and condition.message or condition.reason)
  return { status = health, reason = reason, message = words and message .. ": " .. words or message }
end

local workload = tonumber((metadata.annotations or {})["rollout.argoproj.io/workload-generation"] or "")
if spec.workloadRef and workload and tonumber(status.workloadObservedGeneration or "") ~= workload then
  return verdict("Progressing", "StaleStatus", "waiting for Argo Rollouts to observe workload generation " .. workload)
end

local progress = conditions.Progressing or {}
local summary = { message = status.message }
if conditions.InvalidSpec and conditions.InvalidSpec.status ~= "False" then
  -- Not terminal: a Service or AnalysisTemplate that does not exist yet counts as invalid too.
  return verdict("Degraded", "InvalidSpec", "invalid", conditions.InvalidSpec)
end
if status.abort or progress.reason == "RolloutAborted" then
  local aborted = verdict("Degraded", "Aborted", "aborted", status.message and summary or progress)
  -- With a workloadRef the fix is a change to another object, which this one does not show at once.
  aborted.terminal = not spec.workloadRef
  return aborted
end
if progress.reason == "ProgressDeadlineExceeded" then
  return verdict("Degraded", "ProgressDeadlineExceeded", "past its progress deadline", progress)
end
if status.phase == "Degraded" then
  return verdict("Degraded", "Degraded", "degraded", summary)
end
if spec.paused then
  return verdict("Suspended", "Paused", "paused by spec.paused")
end

local strategy = spec.strategy or {}
local steps = #((strategy.canary or {}).steps or {})
local index = status.currentStepIndex
local step = index and index < steps and " at step " .. (index + 1) .. " of " .. steps or ""

local pause = (status.pauseConditions or {})[1]
-- A promotion clears pauseConditions, and the phase follows later.
if pause or (status.phase == "Paused" and not status.controllerPause) then
  -- It holds a wave: the new version is only partly out.
  return verdict("Suspended", "AwaitingPromotion", "paused" .. step, pause or summary)
end

local desired, updated, available = spec.replicas or 1, status.updatedReplicas or 0, status.availableReplicas or 0
local counts = updated .. " of " .. desired .. " replicas updated, " .. available .. " available"

local function finished()
  local hash = status.currentPodHash
  if not hash or updated < desired or available < updated then
    return false
  end
  local stable = status.stableRS or (status.canary or {}).stableRS
  if strategy.blueGreen then
    return ((status.blueGreen or {}).activeSelector or status.activeSelector) == hash and (stable or hash) == hash
  end
  return stable == hash and (status.replicas or 0) <= updated
end

if status.phase == "Healthy" or (not status.phase and finished()) then
  return verdict("Healthy", "RolledOut", counts)
end
return verdict("Progressing", "RollingOut", counts .. step, summary)

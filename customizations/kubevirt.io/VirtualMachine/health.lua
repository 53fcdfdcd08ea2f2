-- Reads KubeVirt's VirtualMachine: `printableStatus`, its conditions, and whether its spec wants it to run.

local spec, status = obj.spec or {}, obj.status or {}
local state = status.printableStatus or ""
local holding, words = {}, nil
for _, condition in ipairs(status.conditions or {}) do
  if condition.status == "True" then
    holding[condition.type or ""] = condition
  elseif condition.type == "PodScheduled" or (condition.type == "Ready" and not words) then
    words = condition.message
  end
end

-- observedGeneration is that of the running instance, and lags until the next restart.
local function verdict(health, reason, message, blocking)
  return { status = health, reason = reason, message = message, blocking = blocking, allowStale = true }
end
local described = "it is " .. (state ~= "" and state or "not ready") .. (words and ": " .. words or "")

if holding.Failure then
  return verdict("Degraded", "Failure", holding.Failure.message or described)
end
local failures = {
  CrashLoopBackOff = true,
  DataVolumeError = true,
  ErrImagePull = true,
  ErrorDataVolumeNotFound = true,
  ErrorPvcNotFound = true,
  ImagePullBackOff = true,
}
if failures[state] then
  return verdict("Degraded", state, described)
elseif holding.Paused or state == "Paused" then
  return verdict("Suspended", "Paused", (holding.Paused or {}).message or "it is paused")
end

local halted = spec.running == false or spec.runStrategy == "Halted"
local mayRest = halted or spec.runStrategy == "Manual" or spec.runStrategy == "Once" or spec.runStrategy == "RerunOnFailure"
-- It is also Stopped just before its first start, which these two strategies make by themselves.
local neverStarted = (spec.runStrategy == "Once" or spec.runStrategy == "RerunOnFailure") and not status.observedGeneration
if (state == "Stopped" and mayRest and not neverStarted) or (state == "" and halted and not status.created) then
  return verdict("Suspended", "Stopped", "stopped, as its spec allows", false)
elseif (halted and status.created) or state == "Stopping" then
  return verdict("Progressing", "Stopping", "waiting for it to stop")
elseif status.ready or holding.Ready then
  local generation = (obj.metadata or {}).generation or 0
  if (status.desiredGeneration or generation) < generation then
    return verdict("Progressing", "StaleStatus", "waiting for KubeVirt to observe generation " .. generation)
  end
  return verdict("Healthy", "Running", holding.RestartRequired and "running; a change waits for its next restart" or "running")
elseif state == "Unknown" then
  return verdict("Unknown", "StateUnknown", "KubeVirt cannot tell its state")
end
return verdict("Progressing", state ~= "" and state or "NotReady", described)

-- Reads the DataVolume of KubeVirt's Containerized Data Importer: its phase, and the Running and Bound conditions.

local status = obj.status or {}
local phase = status.phase or ""
local message = "phase is " .. phase
if status.progress and status.progress ~= "N/A" then
  message = message .. ", at " .. status.progress
end

if phase == "Succeeded" then
  return { status = "Healthy", reason = phase, message = message }
end
-- The phase stays "in progress" while the transfer pod fails and is restarted.
local failures = { CrashLoopBackOff = true, ErrClaimNotValid = true, ErrImagePull = true, Error = true, ImagePullBackOff = true, ImagePullFailed = true, OOMKilled = true }
for _, condition in ipairs(status.conditions or {}) do
  if condition.status ~= "True" and failures[condition.reason] then
    return { status = "Degraded", reason = condition.reason, message = condition.message ~= "" and condition.message or message }
  end
end

if phase == "" then
  return { status = "Progressing", reason = "AwaitingStatus", message = "waiting for CDI to report" }
elseif phase == "Failed" then
  return { status = "Degraded", reason = phase, message = message }
elseif phase == "Paused" or phase == "Unknown" then
  return { status = phase == "Paused" and "Suspended" or "Unknown", reason = phase, message = message }
elseif phase == "WaitForFirstConsumer" or phase == "PendingPopulation" then
  -- Its consumer may be in a later wave.
  return { status = "Progressing", reason = phase, message = "waiting for its first consumer", blocking = false }
end
return { status = "Progressing", reason = phase, message = message }

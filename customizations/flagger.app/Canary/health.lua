-- Reads Flagger's Canary: its phase, and the message of its Promoted condition.

local status = obj.status or {}
local phase = status.phase or ""

if (obj.spec or {}).suspend then
  return { status = "Suspended", reason = "Suspended", message = "suspended in its spec" }
elseif phase == "" then
  return { status = "Progressing", reason = "AwaitingStatus", message = "waiting for Flagger to report" }
end

local message = "phase is " .. phase
if phase == "Progressing" then
  message = message .. ", with " .. (status.canaryWeight or 0) .. "% of traffic and " .. (status.failedChecks or 0) .. " failed checks"
end
for _, condition in ipairs(status.conditions or {}) do
  if condition.type == "Promoted" and (condition.message or "") ~= "" then
    message = message .. ": " .. condition.message
  end
end
-- Failed is not terminal: a new revision of the target starts another analysis, with no change to the Canary.
local settled = { Initialized = "Healthy", Succeeded = "Healthy", Failed = "Degraded" }
return { status = settled[phase] or "Progressing", reason = phase, message = message }

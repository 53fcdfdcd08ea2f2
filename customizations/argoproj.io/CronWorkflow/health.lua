-- Follows Argo Workflows v4.1.2, workflow/cron/operator.go. The status stays empty until the first scheduled run.

-- Only the next run clears an error, so an error must not hold the sync that brings the fix.
local submission
for _, condition in ipairs((obj.status or {}).conditions or {}) do
  if condition.status == "True" and condition.type == "SpecError" then
    local message = "invalid: " .. (condition.message or "no cause given")
    return { status = "Degraded", reason = "SpecError", message = message, blocking = false }
  elseif condition.status == "True" and condition.type == "SubmissionError" then
    submission = condition.message or "no cause given"
  end
end

if (obj.spec or {}).suspend then
  return { status = "Suspended", reason = "Suspended", message = "suspended by spec.suspend", blocking = false }
end
if submission then
  local message = "its last run could not be submitted: " .. submission
  return { status = "Degraded", reason = "SubmissionError", message = message, blocking = false }
end
if (obj.status or {}).phase == "Stopped" then
  return { status = "Healthy", reason = "Stopped", message = "stopped by its stopStrategy" }
end
return { status = "Healthy", reason = "Scheduled", message = "scheduled" }

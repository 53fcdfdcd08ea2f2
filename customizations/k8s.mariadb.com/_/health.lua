-- Reads mariadb-operator's API: Ready on servers and SQL objects, Complete on backups, restores and SQL jobs.

local spec = obj.spec or {}
local summary
for _, condition in ipairs((obj.status or {}).conditions or {}) do
  if condition.type == "Ready" or condition.type == "Complete" then
    summary = condition
  end
end

if spec.suspend or (spec.schedule or {}).suspend then
  return { status = "Suspended", reason = "Suspended", message = "suspended in its spec", blocking = false }
elseif summary == nil and obj.kind == "PointInTimeRecovery" then
  return { status = "Healthy", reason = "Static" }
elseif summary == nil then
  return { status = "Progressing", reason = "AwaitingStatus", message = "waiting for mariadb-operator to report" }
end

local reason = summary.reason ~= "" and summary.reason or (summary.status == "True" and "Ready" or "NotReady")
local message = summary.message ~= "" and summary.message or reason
-- The operator gives a failed scheduled run the reason CronJobScheduled, so only its fixed message tells the two apart.
if reason == "CronJobFailed" or (reason == "CronJobScheduled" and message == "Failed") then
  return { status = "Degraded", reason = "CronJobFailed", message = "its last scheduled run failed", blocking = false }
elseif reason == "CronJobScheduled" then
  return { status = "Healthy", reason = reason, message = message }
elseif reason == "JobFailed" then
  -- Complete is True here: the Job has ended.
  return { status = "Degraded", reason = reason, message = "its Job failed", terminal = spec.schedule == nil }
elseif summary.status == "True" then
  return { status = "Healthy", reason = reason, message = message }
elseif reason:find("Failed$") or reason:find("Error$") then
  return { status = "Degraded", reason = reason, message = message }
elseif reason:find("Suspended$") then
  return { status = "Suspended", reason = reason, message = message }
end
return { status = "Progressing", reason = reason, message = message, blocking = reason ~= "CronJobRunning" }

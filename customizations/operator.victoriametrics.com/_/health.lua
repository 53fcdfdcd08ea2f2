-- Reads status.updateStatus, which the kinds of operator.victoriametrics.com share, and the names it had before.

local status = obj.status or {}
local state = status.updateStatus or status.clusterStatus or status.singleStatus or status.status or ""

if (obj.spec or {}).paused == true then
  return { status = "Suspended", reason = "Paused", message = "paused in its spec" }
end
if state == "operational" then
  return { status = "Healthy", reason = "Operational" }
end
if state == "ignored" then
  return { status = "Healthy", reason = "Ignored", message = "no instance selects it" }
end
if state == "failed" then
  local message = status.reason or status.lastSyncError or "the update failed"
  return { status = "Degraded", reason = "Failed", message = message }
end
if state ~= "" then
  return { status = "Progressing", reason = "Updating", message = "its update status is " .. state }
end

-- Older operators give configuration a status only once an instance selects it.
local kind = obj.kind or ""
for _, ending in ipairs({ "Scrape", "Config", "Probe", "Rule", "User" }) do
  if string.sub(kind, -#ending) == ending then
    return { defer = true, status = "Healthy" }
  end
end
return { status = "Progressing", reason = "Pending", message = "waiting for the operator to report" }

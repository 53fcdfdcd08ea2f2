-- Reads Config Connector's API: the Ready condition of a cloud resource, and `healthy` on the operator's own kinds.

local status = obj.status or {}

if obj.kind == "ServiceMapping" then
  return { status = "Healthy", reason = "Static" }
end
if status.healthy == true then
  return { status = "Healthy", reason = "Ready" }
elseif status.healthy == false then
  local errors = table.concat(status.errors or {}, "; ")
  return { status = "Degraded", reason = "Unhealthy", message = errors ~= "" and errors or "its operator reports it unhealthy" }
end

local underWay = { Creating = true, Updating = true, Deleting = true, DependencyNotReady = true }
for _, condition in ipairs(status.conditions or {}) do
  if condition.type == "Ready" then
    local reason = condition.reason ~= "" and condition.reason
    local message = condition.message ~= "" and condition.message or reason
    if condition.status == "True" then
      return { status = "Healthy", reason = reason or "UpToDate", message = message or "" }
    end
    local failed = condition.status == "False" and reason and not underWay[reason]
    return { status = failed and "Degraded" or "Progressing", reason = reason or "NotReady", message = message or "not ready" }
  end
end
return { status = "Progressing", reason = "AwaitingStatus", message = "waiting for Config Connector to report" }

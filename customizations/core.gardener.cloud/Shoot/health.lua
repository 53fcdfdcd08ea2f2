-- Reads Gardener's Shoot: its last operation, and the label in which Gardener sums up its conditions.

local status = obj.status or {}
local operation = status.lastOperation or {}
local summary = ((obj.metadata or {}).labels or {})["shoot.gardener.cloud/status"]
local described = (operation.type or "Its operation") .. " is at " .. (operation.progress or 0) .. "%"
  .. (operation.description and ": " .. operation.description or "")

-- Gardener retries after Error, and gives up at Failed. The label says healthy all through a creation that goes well.
if operation.state == "Failed" or operation.state == "Error" then
  return { status = "Degraded", reason = "Operation" .. operation.state, message = described, terminal = operation.state == "Failed" }
elseif operation.state == nil then
  return { status = "Progressing", reason = "AwaitingStatus", message = "waiting for Gardener to start on it" }
elseif operation.state ~= "Succeeded" then
  return { status = "Progressing", reason = operation.state, message = described }
elseif status.hibernated then
  return { status = "Suspended", reason = "Hibernated", message = "it is hibernated", blocking = false }
end

local unmet = {}
for _, condition in ipairs(status.conditions or {}) do
  if condition.status ~= "True" then
    table.insert(unmet, (condition.type or "") .. "=" .. (condition.status or "") .. (condition.message and ": " .. condition.message or ""))
  end
end
local health = ({ healthy = "Healthy", progressing = "Progressing", unhealthy = "Degraded", unknown = "Unknown" })[summary or ""]
if health == nil then
  return { status = #unmet > 0 and "Progressing" or "Healthy", message = table.concat(unmet, "; "), defer = true }
end
table.insert(unmet, 1, "Gardener reports it " .. summary)
return { status = health, reason = health == "Degraded" and "Unhealthy" or health, message = table.concat(unmet, "; ") }

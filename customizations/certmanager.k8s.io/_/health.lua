-- Follows cert-manager v0.10.1, pkg/controller/certificates/sync.go, the last release with this API group: the Ready
-- condition, or an ACME state.

local status = obj.status or {}
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type or ""] = condition
end

local function verdict(health, reason, message, condition)
  local words = condition and (condition.message ~= "" and condition.message or condition.reason)
  return { status = health, reason = reason, message = words and message .. ": " .. words or message }
end

local ready = conditions.Ready or {}
if ready.status == "True" or status.state == "valid" then
  return verdict("Healthy", "Ready", "ready", ready)
end
if status.state == "invalid" or status.state == "errored" or status.state == "expired" then
  return verdict("Degraded", "Failed", status.state, { reason = status.reason })
end

local issuing = { NotFound = true, DoesNotMatch = true, InProgress = true, Pending = true, TemporaryCertificate = true }
if ready.status == "False" and not issuing[ready.reason or ""] then
  return verdict("Degraded", "NotReady", "not ready", ready)
end
return verdict("Progressing", "Pending", "waiting for cert-manager", ready)

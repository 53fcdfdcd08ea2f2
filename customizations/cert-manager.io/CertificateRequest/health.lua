-- Follows cert-manager v1.21.1, pkg/apis/certmanager/v1/types_certificaterequest.go: the Ready, Approved, Denied and
-- InvalidRequest conditions.

local status = obj.status or {}
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type or ""] = condition
end

local function is(name, value)
  return conditions[name] ~= nil and conditions[name].status == value
end

local function verdict(health, reason, message, condition)
  local words = condition and (condition.message ~= "" and condition.message or condition.reason)
  return { status = health, reason = reason, message = words and message .. ": " .. words or message }
end

-- A request is tried once; its Certificate makes a new one.
local function failed(reason, message, condition)
  local result = verdict("Degraded", reason, message, condition)
  result.terminal = true
  return result
end

local ready = conditions.Ready or {}
if is("Denied", "True") or ready.reason == "Denied" then
  return failed("Denied", "denied", conditions.Denied or ready)
end
if is("InvalidRequest", "True") then
  return failed("InvalidRequest", "invalid", conditions.InvalidRequest)
end
if ready.status == "True" then
  return verdict("Healthy", "Issued", "issued")
end
if ready.reason == "Failed" then
  return failed("Failed", "signing failed", ready)
end
if not is("Approved", "True") and ready.reason ~= "Pending" then
  return verdict("Progressing", "AwaitingApproval", "waiting for an approver", ready)
end
return verdict("Progressing", "Pending", "waiting for its issuer", ready)

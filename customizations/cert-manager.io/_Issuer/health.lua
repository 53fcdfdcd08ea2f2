-- Follows cert-manager v1.21.1, pkg/issuer/*/setup.go: the Ready condition of an Issuer or a ClusterIssuer.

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
if ready.status == "True" then
  return verdict("Healthy", "Ready", "ready to sign", ready)
end
if ready.status == "False" then
  -- Not terminal: a CA issuer recovers once the Certificate that holds its key is issued.
  return verdict("Degraded", "NotReady", "cannot sign", ready)
end
return verdict("Progressing", "Pending", "waiting for cert-manager to set it up", ready)

-- Reads SealedSecretStatus of bitnami.com/v1alpha1: the Synced condition.

local status = obj.status or {}

local function verdict(health, reason, message, condition)
  local words = condition and (condition.message ~= "" and condition.message or condition.reason)
  return { status = health, reason = reason, message = words and message .. ": " .. words or message }
end

for _, condition in ipairs(status.conditions or {}) do
  if condition.type == "Synced" and condition.status == "True" then
    return verdict("Healthy", "Unsealed", "unsealed")
  elseif condition.type == "Synced" and condition.status == "False" then
    return verdict("Degraded", "UnsealFailed", "cannot be unsealed", condition)
  end
end
return verdict("Progressing", "Pending", "waiting to be unsealed; this needs the controller's --update-status")

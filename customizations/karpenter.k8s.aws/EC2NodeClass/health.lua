-- Reads EC2NodeClassStatus of karpenter.k8s.aws/v1: Ready, and the conditions that it sums up.

local status = obj.status or {}

local function verdict(health, reason, message, condition)
  local words = condition and (condition.message ~= "" and condition.message or condition.reason)
  return { status = health, reason = reason, message = words and message .. ": " .. words or message }
end

local ready, cause = {}, nil
for _, condition in ipairs(status.conditions or {}) do
  if condition.type == "Ready" then
    ready = condition
  elseif condition.status == "False" then
    cause = cause or condition
  end
end

if ready.status == "False" then
  return verdict("Degraded", "NotReady", "cannot launch nodes", cause or ready)
end
-- Before 0.37 there were no conditions, only what the selectors found.
local resolved = obj.apiVersion == "karpenter.k8s.aws/v1beta1" and not ready.status and status.subnets
if ready.status == "True" or resolved then
  return verdict("Healthy", "Ready", "ready")
end
return verdict("Progressing", "Pending", "waiting for its images, subnets and security groups", ready)

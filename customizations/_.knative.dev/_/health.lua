-- Reads the status of serving.knative.dev/v1, where Ready is Unknown while work goes on and False once it has failed.

local status = obj.status or {}

local function verdict(health, reason, message, condition)
  local words = condition and (condition.message ~= "" and condition.message or condition.reason)
  return { status = health, reason = reason, message = words and message .. ": " .. words or message }
end

local ready, failed = {}, nil
for _, condition in ipairs(status.conditions or {}) do
  if condition.type == "Ready" then
    ready = condition
  elseif condition.status == "False" and (condition.severity or "") == "" and condition.type ~= "Active" then
    -- A condition with a severity is advice, and Active=False means scaled to zero.
    failed = failed or condition
  end
end

if failed or ready.status == "False" then
  return verdict("Degraded", "NotReady", "not ready", failed or ready)
end
if ready.status == "True" then
  return verdict("Healthy", "Ready", status.url and "serving at " .. status.url or "ready")
end
return verdict("Progressing", "Pending", "waiting to be ready", ready)

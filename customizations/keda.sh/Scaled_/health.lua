-- Reads the conditions of ScaledObject and ScaledJob in keda.sh/v1alpha1: Ready, Paused and Fallback.
-- Active only tells whether there is work to scale for.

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

local ready = conditions.Ready or {}
if ready.status == "False" and ready.reason ~= "HPAMetricsUnavailable" then
  return verdict("Degraded", ready.reason or "NotReady", "cannot scale", ready)
end
if is("Paused", "True") then
  return verdict("Suspended", "Paused", "paused", conditions.Paused)
end
if ready.reason == "PartialTriggerError" then
  return verdict("Degraded", "PartialTriggerError", "some triggers fail", ready)
end
if is("Fallback", "True") then
  return verdict("Degraded", "Fallback", "a trigger fails, so it runs on its fallback", conditions.Fallback)
end
if ready.status == "True" then
  return verdict("Healthy", "Ready", "ready to scale")
end
if ready.status == "False" then
  -- New pods have no metrics for a while, in every rollout.
  return verdict("Progressing", "HPAMetricsUnavailable", "waiting for metrics", ready)
end
return verdict("Progressing", "Pending", "waiting for KEDA to check it", ready)

-- Follows KEDA v2.20.2, controllers/keda/scaled{object,job}_controller.go and pkg/scaling/executor: Ready, Paused,
-- Fallback and HPAActive. Active tells whether there is work to scale for, and is Unknown until the first poll.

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
-- New pods have no metrics for a while, in every rollout. v2.20.1 says so in Ready.
local noMetrics = (ready.status == "False" and ready) or (is("HPAActive", "False") and conditions.HPAActive)
if noMetrics then
  return verdict("Progressing", "HPAMetricsUnavailable", "waiting for metrics", noMetrics)
end
if ready.status == "True" then
  -- Ready is first set when the spec is valid, before any trigger has been tried.
  if is("Active", "Unknown") then
    return verdict("Progressing", "NotPolled", "waiting for KEDA to poll its triggers")
  end
  return verdict("Healthy", "Ready", "ready to scale")
end
return verdict("Progressing", "Pending", "waiting for KEDA to check it", ready)

-- Follows Argo CD v3.5.1, applicationset/controllers/applicationset_controller.go. The conditions tell whether the
-- Applications were generated and rolled out, not how those are doing.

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

if is("ErrorOccurred", "True") then
  return verdict("Degraded", "ErrorOccurred", "cannot generate its Applications", conditions.ErrorOccurred)
end
if is("ParametersGenerated", "False") then
  return verdict("Degraded", "GeneratorFailed", "a generator failed", conditions.ParametersGenerated)
end
-- This condition is newer: see applicationset_types.go at 37ee009.
if is("InvalidRolloutConfig", "True") then
  return verdict("Degraded", "InvalidRolloutConfig", "its rollout steps are invalid", conditions.InvalidRolloutConfig)
end
if is("ResourcesUpToDate", "False") then
  return verdict("Degraded", "NotUpToDate", "its Applications are not up to date", conditions.ResourcesUpToDate)
end
if is("RolloutProgressing", "True") then
  return verdict("Progressing", "RollingOut", "rolling out", conditions.RolloutProgressing)
end
if is("ResourcesUpToDate", "True") then
  return verdict("Healthy", "UpToDate", "its Applications are up to date")
end
return verdict("Progressing", "Pending", "waiting for its Applications to be generated")

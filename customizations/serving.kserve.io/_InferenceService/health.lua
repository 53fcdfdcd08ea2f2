-- Reads the conditions and modelStatus of KServe's InferenceService, in Knative, raw and ModelMesh modes,
-- and the conditions of LLMInferenceService.

local status = obj.status or {}
local model = status.modelStatus or {}
local ready, stopped, failure = {}, {}, nil

-- Ready is false all through a normal start in raw and ModelMesh modes, so only a reason can tell of failure.
local function failed(reason)
  return reason == "ProgressDeadlineExceeded"
    or reason == "ContainerMissing"
    or string.find(reason, "Fail") ~= nil
    or string.find(reason, "Error") ~= nil
    or string.find(reason, "Invalid") ~= nil
end

for _, condition in ipairs(status.conditions or {}) do
  if condition.type == "Ready" then
    ready = condition
  elseif condition.type == "Stopped" then
    stopped = condition
  end
  if condition.status == "False" and failed(condition.reason or "") then
    failure = failure or condition
  end
end

if stopped.status == "True" then
  local asked = ((obj.metadata or {}).annotations or {})["serving.kserve.io/stop"] == "true"
  return { status = "Suspended", reason = "Stopped", message = "stopped", blocking = not asked }
end
if model.transitionStatus == "BlockedByFailedLoad" or model.transitionStatus == "InvalidSpec" then
  local words = (model.lastFailureInfo or failure or {}).message
  local message = "the model cannot be loaded" .. (words and ": " .. words or "")
  return { status = "Degraded", reason = model.transitionStatus, message = message }
end
if failure then
  return { status = "Degraded", reason = failure.reason, message = failure.message or failure.reason }
end
if ready.status ~= "True" then
  local message = ready.message or ready.reason or "waiting for it to serve"
  return { status = "Progressing", reason = "NotReady", message = message }
end
if model.transitionStatus == "InProgress" then
  return { status = "Progressing", reason = "ModelLoading", message = "the new model is still loading" }
end
return { status = "Healthy", reason = "Ready" }

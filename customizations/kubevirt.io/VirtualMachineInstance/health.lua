-- Reads KubeVirt's VirtualMachineInstance: its phase, and the Paused, Ready, Synchronized and PodScheduled conditions.

local status = obj.status or {}
local phase = status.phase or ""
local found = {}
for _, condition in ipairs(status.conditions or {}) do
  found[(condition.type or "") .. "=" .. (condition.status or "")] = condition
end
local trouble = found["Synchronized=False"] or found["PodScheduled=False"] or found["Ready=False"] or {}
local message = "phase is " .. (phase ~= "" and phase or "not set") .. (trouble.message and ": " .. trouble.message or "")

if phase == "Failed" then
  return { status = "Degraded", reason = phase, message = message, terminal = true }
elseif phase == "Succeeded" then
  return { status = "Suspended", reason = "Stopped", message = "its guest has shut down", blocking = false }
elseif phase == "Unknown" then
  return { status = "Unknown", reason = "StateUnknown", message = message }
elseif found["Paused=True"] then
  local asked = (obj.spec or {}).startStrategy == "Paused"
  return { status = "Suspended", reason = "Paused", message = found["Paused=True"].message or "it is paused", blocking = not asked }
elseif phase == "Running" and found["Ready=True"] then
  return { status = "Healthy", reason = phase, message = "running" }
elseif trouble.reason == "ErrImagePull" or trouble.reason == "ImagePullBackOff" or trouble.reason == "FailedCreate" then
  return { status = "Degraded", reason = trouble.reason, message = message }
end
return { status = "Progressing", reason = (phase == "" or phase == "Running") and "NotReady" or phase, message = message }

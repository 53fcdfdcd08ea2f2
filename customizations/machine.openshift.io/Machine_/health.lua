-- Reads Machine and MachineSet of machine.openshift.io/v1beta1: the phase or the counts, and errorMessage.

if obj.kind ~= "Machine" and obj.kind ~= "MachineSet" then
  return { status = "Healthy", defer = true }
end

local status = obj.status or {}
local fault = status.errorMessage or status.errorReason
if fault or status.phase == "Failed" then
  local message = "failed: " .. (fault or "no cause given")
  return { status = "Degraded", reason = "Failed", message = message, terminal = status.phase == "Failed" }
end

if obj.kind == "Machine" then
  local phase = status.phase or "Pending"
  local health = phase == "Running" and "Healthy" or "Progressing"
  return { status = health, reason = phase, message = "its phase is " .. phase }
end

local desired, available = (obj.spec or {}).replicas or 1, status.availableReplicas or 0
local counts = available .. " of " .. desired .. " machines available"
if (status.observedGeneration or 0) >= ((obj.metadata or {}).generation or 0) and available == desired then
  return { status = "Healthy", reason = "Available", message = counts }
end
return { status = "Progressing", reason = "Scaling", message = counts }

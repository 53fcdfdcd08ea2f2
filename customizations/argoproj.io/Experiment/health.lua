-- Follows Argo Rollouts v1.9.1, pkg/apis/rollouts/v1alpha1/experiment_types.go: the phase. Its conditions do not tell
-- the outcome.

local status = obj.status or {}
local phase = status.phase or "Pending"
local message = "its phase is " .. phase .. (status.message and ": " .. status.message or "")

if phase == "Failed" or phase == "Error" then
  return { status = "Degraded", reason = phase, message = message, terminal = true }
end
local outcomes = { Successful = "Healthy", Inconclusive = "Unknown" }
return { status = outcomes[phase] or "Progressing", reason = phase, message = message }

-- Follows Argo Workflows v4.1.2, pkg/apis/workflow/v1alpha1/workflow_phase.go: phase, progress and message.

-- Field by field, since status.nodes can be very large.
local phase = obj.status and obj.status.phase or ""
local progress = obj.status and obj.status.progress
local words = obj.status and obj.status.message or ""
local details = (progress and ", " .. progress .. " steps done" or "") .. (words ~= "" and ": " .. words or "")

if phase == "Succeeded" then
  return { status = "Healthy", reason = "Succeeded", message = "succeeded" .. details }
end
if phase == "Failed" or phase == "Error" then
  return { status = "Degraded", reason = phase, message = "failed" .. details, terminal = true }
end
if obj.spec and obj.spec.suspend then
  return { status = "Suspended", reason = "Suspended", message = "suspended by spec.suspend" .. details }
end
if phase == "Running" then
  return { status = "Progressing", reason = "Running", message = "running" .. details }
end
return { status = "Progressing", reason = "Pending", message = "waiting to start" .. details }

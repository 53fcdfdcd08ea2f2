-- acme.example.com/v1 Database: status.phase, and how many of spec.replicas are ready.
local status = obj.status
if status == nil or (status.observedGeneration or 0) < (obj.metadata.generation or 0) then
  return { status = "Progressing", reason = "NotObserved", message = "waiting for its controller" }
end

if status.phase == "Failed" then
  return { status = "Degraded", reason = "Failed", message = status.error or "it failed" }
end

local ready, wanted = status.readyReplicas or 0, obj.spec.replicas or 1
local message = ready .. " of " .. wanted .. " replicas are ready"
if status.phase == "Online" and ready >= wanted then
  return { status = "Healthy", message = message }
end
return { status = "Progressing", reason = "Starting", message = message }

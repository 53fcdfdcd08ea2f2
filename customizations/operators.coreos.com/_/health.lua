-- Reads OLM's operators.coreos.com beside Subscription: the phase of a ClusterServiceVersion or InstallPlan, and the
-- gRPC connection state of a CatalogSource.

local status = obj.status or {}

local function verdict(health, reason, message, words)
  return { status = health, reason = reason, message = words and message .. ": " .. words or message }
end

if obj.kind == "CatalogSource" then
  local state = (status.connectionState or {}).lastObservedState
  if status.reason then
    return verdict("Degraded", status.reason, "cannot be served", status.message)
  end
  if state == "READY" then
    return verdict("Healthy", "Ready", "serving")
  end
  -- TRANSIENT_FAILURE is also the state while its pod pulls a large image.
  return verdict("Progressing", "Connecting", "waiting for OLM to connect to its registry", state)
end

local done = ({ ClusterServiceVersion = "Succeeded", InstallPlan = "Complete" })[obj.kind or ""]
if not done then
  return { status = "Healthy", defer = true }
end

local phase = (status.phase or "") ~= "" and status.phase or "Pending"
local words = status.message
for _, condition in ipairs(status.conditions or {}) do
  if condition.type == "Installed" and condition.status == "False" then
    words = words or condition.message
  end
end
local outcomes = { [done] = "Healthy", Failed = "Degraded", RequiresApproval = "Suspended" }
local result = verdict(outcomes[phase] or "Progressing", phase, "its phase is " .. phase, words)
-- OLM retries a failed ClusterServiceVersion, but never a failed plan.
result.terminal = phase == "Failed" and obj.kind == "InstallPlan"
return result

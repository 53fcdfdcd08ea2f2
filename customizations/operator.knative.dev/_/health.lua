-- Follows the Knative operator v0.50.0, pkg/apis/operator/v1beta1/knativeserving_lifecycle.go and pkg/reconciler/common.
-- Unlike the rest of Knative, Ready is False during an ordinary install; a failure has the reason Error.

local status = obj.status or {}

local function verdict(health, reason, message, condition)
  local words = condition and (condition.message ~= "" and condition.message or condition.reason)
  return { status = health, reason = reason, message = words and message .. ": " .. words or message }
end

-- The reasons for which the cluster that it installs into may yet be reached.
local passing = { ClusterProfileNotReady = true, ClusterProviderClosed = true, RemoteClusterStale = true }

local ready = {}
for _, condition in ipairs(status.conditions or {}) do
  local noCluster = condition.type == "TargetClusterResolved" and not passing[condition.reason or ""]
  if condition.status == "False" and (condition.reason == "Error" or noCluster) then
    return verdict("Degraded", "InstallFailed", "cannot be installed", condition)
  elseif condition.type == "Ready" then
    ready = condition
  end
end

local state = ready.status or "Unknown"
if state == "True" then
  return verdict("Healthy", "Ready", status.version and "version " .. status.version .. " is installed" or "installed")
end
if state == "False" or state == "Unknown" then
  return verdict("Progressing", "Installing", "being installed", ready)
end
return verdict("Degraded", "InvalidCondition", "Ready is " .. tostring(state) .. ", not True, False or Unknown", ready)

-- Follows External Secrets v2.9.0, pkg/controllers/{externalsecret,pushsecret,secretstore,clusterexternalsecret}: the
-- Ready condition and syncedResourceVersion. Every failure is tried again, so none is terminal.

local metadata, spec, status = obj.metadata or {}, obj.spec or {}, obj.status or {}

local function verdict(health, reason, message, condition)
  local words = condition and (condition.message ~= "" and condition.message or condition.reason)
  return { status = health, reason = reason, message = words and message .. ": " .. words or message }
end

-- Older releases append Ready, PartiallyReady or NotReady to a ClusterExternalSecret, so the last one counts.
local latest = {}
for _, condition in ipairs(status.conditions or {}) do
  if condition.type == "Ready" then
    latest = condition
  elseif (condition.type == "PartiallyReady" or condition.type == "NotReady") and condition.status == "True" then
    latest = { status = "False", message = condition.message }
  end
end

if latest.status == "False" then
  local failed = status.failedNamespaces or {}
  if failed[1] then
    local where = (failed[1].namespace or "") .. (failed[2] and " and " .. (#failed - 1) .. " more" or "")
    return verdict("Degraded", "NamespacesFailed", "failed in namespace " .. where, failed[1])
  end
  return verdict("Degraded", latest.reason or "NotReady", "not ready", latest)
end
if latest.status ~= "True" then
  return verdict("Progressing", "Pending", "waiting for External Secrets to report on it", latest)
end

-- With these settings a later change of the spec may never be synced. Older releases skip an immutable target too.
local periodic = obj.kind == "ExternalSecret" and spec.refreshPolicy ~= "OnChange"
local once = spec.refreshPolicy == "CreatedOnce"
  or (spec.target or {}).immutable
  or (periodic and not tostring(spec.refreshInterval or "1h"):find("[1-9]"))
-- The version is "<generation>-<hash of labels and annotations>".
local synced = not once and tonumber((status.syncedResourceVersion or ""):match("^(%d+)%-") or "")
if synced and metadata.generation and synced < metadata.generation then
  local message = "waiting for External Secrets to observe generation " .. metadata.generation
  return verdict("Progressing", "StaleStatus", message)
end
return verdict("Healthy", "Ready", "ready", latest)

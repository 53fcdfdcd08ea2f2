-- Follows CloudNativePG v1.30.0, api/v1/cluster_types.go and internal/controller/cluster_{controller,image}.go. Its
-- phases are whole sentences, fixed by the API.

local spec, status = obj.spec or {}, obj.status or {}
local annotations = (obj.metadata or {}).annotations or {}
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type or ""] = condition
end

local function is(name, value)
  return conditions[name] ~= nil and conditions[name].status == value
end

local function verdict(health, reason, message, words)
  return { status = health, reason = reason, message = (words or "") ~= "" and message .. ": " .. words or message }
end

local function holdingNoWave(result)
  result.blocking = false
  return result
end

if annotations["cnpg.io/reconciliationLoop"] == "disabled" then
  return holdingNoWave(verdict("Suspended", "ReconciliationDisabled", "cnpg.io/reconciliationLoop is disabled"))
end
local hibernating = annotations["cnpg.io/hibernation"] == "on"
if hibernating and is("cnpg.io/hibernation", "True") then
  return holdingNoWave(verdict("Suspended", "Hibernated", "hibernated"))
end
local fenced = annotations["cnpg.io/fencedInstances"] or ""
if fenced:find('"*"', 1, true) then
  return holdingNoWave(verdict("Suspended", "Fenced", "all instances are stopped by cnpg.io/fencedInstances"))
end

local phase = status.phase or ""
local failures = {
  ["Failing over"] = "FailingOver",
  ["Cluster is unrecoverable and needs manual intervention"] = "Unrecoverable",
  ["Cluster is in an unrecoverable state, needs manual intervention"] = "Unrecoverable",
  ["Cluster has incomplete or invalid image catalog"] = "InvalidImageCatalog",
  ["Cluster cannot proceed to reconciliation due to an unknown plugin being required"] = "UnknownPlugin",
  ["Cluster cannot proceed to reconciliation due to an error while interacting with plugins"] = "PluginFailed",
  ["Cluster cannot execute instance online upgrade due to missing architecture binary"] = "MissingBinary",
  ["Invalid cluster definition"] = "InvalidDefinition",
  ["Unable to create required cluster objects"] = "CannotCreateObjects",
}
-- None is terminal. Even "unrecoverable" ends by itself if it only meant that no pod was active.
if failures[phase] then
  return verdict("Degraded", failures[phase], phase, status.phaseReason)
end
if hibernating then
  local words = (conditions["cnpg.io/hibernation"] or {}).message
  return verdict("Progressing", "Hibernating", "going into hibernation", words)
end
if phase == "" then
  return verdict("Progressing", "Pending", "waiting for CloudNativePG to report on it")
end
if phase == "Waiting for user action" then
  -- It holds a wave: a supervised update is only partly done.
  return verdict("Suspended", "AwaitingSwitchover", phase, status.phaseReason)
end

local ready, desired = status.readyInstances or 0, spec.instances or 1
local counts = ready .. " of " .. desired .. " instances ready"
if phase ~= "Cluster in healthy state" then
  return verdict("Progressing", "Reconciling", phase .. ", " .. counts, status.phaseReason)
end
-- The status has no generation, and the phase lags a change of the spec.
if ready ~= desired or is("Ready", "False") then
  return verdict("Progressing", "InstancesNotReady", counts)
end
if spec.imageName and status.image and spec.imageName ~= status.image then
  return verdict("Progressing", "StaleStatus", "waiting for CloudNativePG to take up the image " .. spec.imageName)
end
-- This names the new version only once the data has been upgraded.
local dataVersion, wanted = (status.pgDataImageInfo or {}).majorVersion, (spec.imageCatalogRef or {}).major
local dataImage = (status.pgDataImageInfo or {}).image or status.image
if (dataVersion and wanted and dataVersion ~= wanted) or (status.image and dataImage ~= status.image) then
  return verdict("Progressing", "MajorUpgrade", "waiting for its data to be upgraded to another major version")
end

-- The database serves in spite of what follows.
for _, tablespace in ipairs(status.tablespacesStatus or {}) do
  if (tablespace.error or "") ~= "" then
    local message = counts .. ", but tablespace " .. (tablespace.name or "") .. " fails"
    return holdingNoWave(verdict("Degraded", "TablespaceFailed", message, tablespace.error))
  end
end
local roleErrors = (status.managedRolesStatus or {}).cannotReconcile or {}
for _, role in ipairs((spec.managed or {}).roles or {}) do
  local errors = roleErrors[role.name or ""]
  if errors then
    return holdingNoWave(verdict("Degraded", "RoleFailed", counts .. ", but role " .. role.name .. " fails", errors[1]))
  end
end
if is("ContinuousArchiving", "False") then
  local words = conditions.ContinuousArchiving.message
  return holdingNoWave(verdict("Degraded", "ArchivingFailed", counts .. ", but WAL archiving fails", words))
end
return verdict("Healthy", "Ready", counts)

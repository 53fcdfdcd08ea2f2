-- Follows Crossplane v2.3.4 and v1.20.9, apis/{pkg,apiextensions,ops}/*/conditions.go and internal/controller/pkg and
-- apiextensions/composite, and crossplane-runtime v2.3.0, pkg/reconciler/managed/reconciler.go. Managed and composite
-- resources report Synced and Ready, packages Installed and Healthy, definitions Established and Offered,
-- and operations Succeeded.

-- Argo CD has no global os unless useOpenLibs is set.
local os = require("os")

local metadata, spec, status = obj.metadata or {}, obj.spec or {}, obj.status or {}
local kind, group = obj.kind or "", (obj.apiVersion or ""):match("^[^/]*")
local conditions, observed = {}, nil
for _, condition in ipairs((status.conditionedStatus or status).conditions or {}) do
  conditions[condition.type or ""] = condition
  if (condition.observedGeneration or 0) > (observed or 0) then
    observed = condition.observedGeneration
  end
end

local function is(name, value)
  return conditions[name] ~= nil and conditions[name].status == value
end

local function says(condition, text)
  return (condition.message or ""):find(text, 1, true) ~= nil
end

-- Providers do not stamp Ready anew with each generation, so staleness is judged here, by the newest condition.
local function verdict(health, reason, message, condition)
  local words = condition and (condition.message ~= "" and condition.message or condition.reason)
  message = words and message .. ": " .. words or message
  return { status = health, reason = reason, message = message, allowStale = true }
end

if (metadata.annotations or {})["crossplane.io/paused"] == "true" then
  return verdict("Suspended", "Paused", "paused by the annotation crossplane.io/paused")
end
if (conditions.Synced or {}).reason == "ReconcilePaused" then
  if spec.managementPolicies and not spec.managementPolicies[1] then
    local paused = verdict("Suspended", "Paused", "paused by its empty managementPolicies")
    paused.blocking = false
    return paused
  end
  return verdict("Progressing", "Resuming", "waiting for its controller to resume")
end
if observed and metadata.generation and observed < metadata.generation then
  local message = "waiting for its controller to observe generation " .. metadata.generation
  return verdict("Progressing", "StaleStatus", message)
end

if kind == "Operation" and is("Succeeded", "False") then
  local failed = verdict("Degraded", "Failed", "failed", conditions.Succeeded)
  failed.terminal = true
  return failed
end

-- A package is unhealthy from its first moment. Only the message tells an install from a failure.
local function installing(health)
  if says(health, "deployment is unavailable") then
    -- A slow start and a crash loop read the same. Allow ten minutes, as a Deployment does by default.
    local since = health.lastTransitionTime
    return not since or since > os.date("!%Y-%m-%dT%H:%M:%SZ", os.time() - 600)
  end
  return says(health, 'health is "Unknown"')
    or says(health, "missing dependencies")
    or says(health, "is not healthy yet")
    or says(health, 'no condition of type "Available" yet')
end

if group == "pkg.crossplane.io" then
  local installed = conditions.Installed or {}
  if spec.desiredState == "Inactive" then
    return verdict("Healthy", "Static", "has nothing to wait for")
  end
  if installed.reason == "InactivePackageRevision" then
    return verdict("Suspended", "Inactive", "waiting for someone to activate its revision")
  end
  local unpacking = says(installed, "Waiting for unpack")
  if is("Installed", "False") and not unpacking and (installed.message or is("Healthy", "True")) then
    return verdict("Degraded", "NotInstalled", "its package is not installed", installed)
  end
  -- Crossplane v1 puts no generation on a package's conditions.
  if spec.package and (status.currentIdentifier or spec.package) ~= spec.package then
    return verdict("Progressing", "StaleStatus", "waiting for Crossplane to fetch " .. spec.package)
  end
  for _, name in ipairs({ "Healthy", "RevisionHealthy", "RuntimeHealthy" }) do
    if is(name, "False") then
      if installing(conditions[name]) then
        return verdict("Progressing", "Installing", "being installed", conditions[name])
      end
      break
    end
  end
end

-- Ready stays True when an update fails, so Synced is read first.
local synced, lastAsync = conditions.Synced or {}, conditions.LastAsyncOperation or {}
local unresolved = says(synced, "may not yet be ready") or says(synced, "no resources matched selector")
if is("Synced", "False") and unresolved then
  return verdict("Progressing", "AwaitingReference", "waiting for a resource that it refers to", synced)
end
-- A composed resource is invalid until a field that it needs from another one is there.
-- Crossplane v1.16 has the second wording.
if is("Synced", "False") and (says(synced, "Unsynced resources: ") or says(synced, "Invalid resources: ")) then
  return verdict("Progressing", "Composing", "waiting to create its resources", synced)
end
-- Upjet keeps the last failure until another attempt ends. Synced turns True again while that attempt runs.
local failedAt = is("LastAsyncOperation", "False") and lastAsync.lastTransitionTime
if failedAt and is("Synced", "True") and (synced.lastTransitionTime or "") > failedAt then
  return verdict("Progressing", "Retrying", "the provider is trying again after a failure", lastAsync)
end
local vital = {
  "Synced",
  "LastAsyncOperation",
  "ValidPipeline",
  "Healthy",
  "RevisionHealthy",
  "RuntimeHealthy",
  "Resolved",
}
for _, name in ipairs(vital) do
  if is(name, "False") then
    return verdict("Degraded", conditions[name].reason or "Not" .. name, name .. " is False", conditions[name])
  end
end
for _, name in ipairs({ "Established", "Healthy" }) do
  local reason = (conditions[name] or {}).reason or ""
  if reason:find("^Blocked") or reason == "EncounteredErrors" then
    return verdict("Degraded", reason, "cannot be activated", conditions[name])
  end
end
if is("AsyncOperation", "False") then
  return verdict("Progressing", "Applying", "the provider is applying a change", conditions.AsyncOperation)
end

local configuring = {
  Composition = true,
  CompositionRevision = true,
  ControllerConfig = true,
  DeploymentRuntimeConfig = true,
  EnvironmentConfig = true,
  ImageConfig = true,
  Lock = true,
  StoreConfig = true,
  VaultConfig = true,
}

-- The conditions that must all be True. There are none for the kinds that only configure others.
local function awaited()
  if spec.forProvider or conditions.Ready then
    return { "Ready" }
  elseif kind:find("ProviderConfig") or configuring[kind] then
    return {}
  elseif group == "pkg.crossplane.io" and kind:find("Revision$") then
    if not conditions.RevisionHealthy then -- Crossplane v1
      return { "Healthy" }
    end
    return { "RevisionHealthy", kind ~= "ConfigurationRevision" and "RuntimeHealthy" or nil }
  elseif group == "pkg.crossplane.io" then
    return { "Installed", "Healthy" }
  elseif kind == "Provider" then -- the forerunner of ProviderConfig
    return {}
  elseif kind == "CompositeResourceDefinition" then
    return { "Established", spec.claimNames and "Offered" }
  elseif kind == "ManagedResourceDefinition" then
    return spec.state == "Active" and { "Established" } or {}
  elseif kind == "ManagedResourceActivationPolicy" then
    return { "Healthy" }
  elseif group == "ops.crossplane.io" then
    return { kind == "Operation" and "Succeeded" or "Synced" }
  end
  return { "Ready" }
end

local names = awaited()
if not names[1] then
  return verdict("Healthy", "Static", "has nothing to wait for")
end
for _, name in ipairs(names) do
  if not is(name, "True") then
    local reason = conditions[name] and "Not" .. name or "Pending"
    return verdict("Progressing", reason, "waiting to be " .. name, conditions[name])
  end
end
return verdict("Healthy", names[1], table.concat(names, " and "))

-- Reads the conditions of Crossplane: Synced and Ready on managed and composite resources, Installed and Healthy on
-- packages, Established and Offered on definitions, Succeeded on operations.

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

-- Ready stays True when an update fails.
local vital = { "Synced", "LastAsyncOperation", "ValidPipeline", "Healthy", "RevisionHealthy", "RuntimeHealthy" }
for _, name in ipairs(vital) do
  if is(name, "False") then
    return verdict("Degraded", conditions[name].reason or "Not" .. name, name .. " is False", conditions[name])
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
    local health = conditions.RevisionHealthy and "RevisionHealthy" or "Healthy"
    return spec.desiredState == "Inactive" and {} or { health, conditions.RuntimeHealthy and "RuntimeHealthy" }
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

if kind == "Operation" and is("Succeeded", "False") then
  local failed = verdict("Degraded", "Failed", "failed", conditions.Succeeded)
  failed.terminal = true
  return failed
end
-- A first install passes through Installed=False; for a package that was healthy it means that an update is stuck.
if is("Installed", "False") and is("Healthy", "True") then
  return verdict("Degraded", "NotInstalled", "its package is not installed", conditions.Installed)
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

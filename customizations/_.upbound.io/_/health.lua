-- Follows crossplane-runtime v2.3.0, pkg/reconciler/managed/reconciler.go and pkg/reference/reference.go, and Upjet
-- v2.4.2, pkg/controller/external_async_tfpluginsdk.go: Synced, Ready, and the conditions of asynchronous operations.

local metadata, spec, status = obj.metadata or {}, obj.spec or {}, obj.status or {}
local conditions, observed = {}, nil
for _, condition in ipairs(status.conditions or {}) do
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
local vital = { "Synced", "LastAsyncOperation", "Healthy" }
for _, name in ipairs(vital) do
  if is(name, "False") then
    return verdict("Degraded", conditions[name].reason or "Not" .. name, name .. " is False", conditions[name])
  end
end
if is("AsyncOperation", "False") then
  return verdict("Progressing", "Applying", "the provider is applying a change", conditions.AsyncOperation)
end

if is("Ready", "True") then
  return verdict("Healthy", "Ready", "Ready")
end
if conditions.Ready then
  return verdict("Progressing", "NotReady", "waiting to be Ready", conditions.Ready)
end
local kind = obj.kind or ""
if not spec.forProvider and (kind:find("Config$") or kind:find("ConfigUsage$")) then
  return verdict("Healthy", "Static", "has nothing to wait for")
end
-- Packages are Healthy instead of Ready, and the kinds of Upbound's own products follow no one convention.
if is("Healthy", "True") and not conditions.Synced and not is("Installed", "False") then
  return verdict("Healthy", "Healthy", "Healthy")
end
local group = (obj.apiVersion or ""):match("^[^/]*")
local product = group:find("spaces%.upbound%.io$") or group == "iam.upbound.io"
if product and kind ~= "ControlPlane" then
  return { status = "Healthy", defer = true }
end
return verdict("Progressing", "Pending", "waiting to be Ready")

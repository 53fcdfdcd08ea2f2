-- Reads the conditions that all of Flux's toolkit APIs share: Ready, Reconciling and Stalled.

local metadata, spec, status = obj.metadata or {}, obj.spec or {}, obj.status or {}
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type or ""] = condition
end

local function is(name, value)
  return conditions[name] ~= nil and conditions[name].status == value
end

-- status.observedGeneration stays behind while Flux retries a failure, so staleness is judged here.
local function verdict(health, reason, message, condition)
  local words = condition and (condition.message ~= "" and condition.message or condition.reason)
  message = words and message .. ": " .. words or message
  return { status = health, reason = reason, message = message, allowStale = true }
end

if spec.suspend then
  return verdict("Suspended", "Suspended", "suspended by spec.suspend")
end

local version = (obj.apiVersion or ""):match("[^/]*$")
local notifies = (obj.kind == "Alert" or obj.kind == "Provider") and version ~= "v1beta1" and version ~= "v1beta2"
if notifies or (obj.kind == "HelmRepository" and spec.type == "oci" and not conditions.Ready) then
  return verdict("Healthy", "Static", "Flux only reads it, and reports no status")
end

local ready = conditions.Ready or {}
local deciding = is("Stalled", "True") and conditions.Stalled or ready
local observed = deciding.observedGeneration or status.observedGeneration
if observed and metadata.generation and observed < metadata.generation then
  local message = "waiting for Flux to observe generation " .. metadata.generation
  return verdict("Progressing", "StaleStatus", message)
end

if is("Stalled", "True") then
  local stalled = verdict("Degraded", deciding.reason or "Stalled", "stalled", deciding)
  stalled.terminal = true
  return stalled
end

if ready.status == "False" then
  -- Only these kinds queue behind others. For the rest, DependencyNotReady means a reference to nothing.
  local queues = obj.kind == "Kustomization" or obj.kind == "HelmRelease"
  if queues and (ready.reason == "DependencyNotReady" or ready.reason == "SourceNotReady") then
    return verdict("Progressing", ready.reason, "waiting", ready)
  end
  -- Older sources are not Ready while they fetch, and give the reason of their Reconciling condition.
  local fetching = is("Reconciling", "True") and conditions.Reconciling.reason == ready.reason
  if ready.reason ~= "Progressing" and not fetching then
    return verdict("Degraded", ready.reason or "NotReady", "not ready", ready)
  end
end
if ready.status == "True" and not is("Reconciling", "True") then
  return verdict("Healthy", "Ready", "ready", ready)
end
if is("Reconciling", "True") then
  return verdict("Progressing", "Reconciling", "reconciling", conditions.Reconciling)
end
return verdict("Progressing", "Pending", "waiting for Flux to reconcile it", ready)

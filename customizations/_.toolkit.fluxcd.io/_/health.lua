-- Follows internal/controller of Flux's helm-controller v1.6.3 (with internal/action/reset.go), kustomize-controller
-- v1.9.4, source-controller v1.9.1, notification-controller v1.9.3, image-reflector-controller v1.2.0 and
-- image-automation-controller v1.2.1: Ready, Reconciling and Stalled.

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

-- Whether something other than a change of this object can end a stall.
local function mendableElsewhere(reason)
  if reason == "AccessDenied" or reason == "FeatureGateDisabled" then
    return true -- by the controller's flags
  elseif obj.kind == "HelmChart" then
    return reason ~= "URLInvalid" and reason ~= "UnsupportedSourceKind" -- by a new artifact of its source
  elseif obj.kind == "ImagePolicy" then
    return reason == "ImageURLInvalid" -- in its ImageRepository
  elseif obj.kind == "ImageUpdateAutomation" then
    return reason == "InvalidSourceConfiguration" -- in its GitRepository, or that one's Secret
  elseif obj.kind ~= "HelmRelease" or reason == "InvalidCELExpression" then
    return false
  end
  -- New values or a new chart version reset the count of failures.
  local chart = (spec.chart or {}).spec
  local pinned = chart and (chart.sourceRef or {}).kind == "HelmRepository"
    and tostring(chart.version):find("^v?%d+%.%d+%.%d+[%w.+-]*$")
  return (spec.valuesFrom or {})[1] or spec.chartRef or (chart and not pinned)
end

if is("Stalled", "True") then
  local stalled = verdict("Degraded", deciding.reason or "Stalled", "stalled", deciding)
  -- A HelmRelease's Stalled condition only counts the attempts. Ready has Helm's error.
  if deciding.reason == "RetriesExceeded" and ready.status == "False" and (ready.message or "") ~= "" then
    stalled.message = stalled.message .. ": " .. ready.message
  end
  stalled.terminal = not mendableElsewhere(deciding.reason)
  return stalled
end

local function says(text)
  return (ready.message or ""):find(text, 1, true) ~= nil
end

-- Whether Ready=False only means that another object is not ready yet. A reference to nothing is a failure.
local function waiting(reason)
  if reason == "DependencyNotReady" then
    return obj.kind == "Kustomization" or obj.kind == "HelmRelease" or says("no tags in database")
  elseif reason == "SourceNotReady" then
    -- If the source has failed, its error is passed on here.
    return not says("is not ready: ") or says("has not been reconciled") or says("does not have an artifact")
      or says("no artifact available")
  elseif reason == "ArtifactFailed" then
    return says("artifact not found")
  end
  return reason == "NoSourceArtifact" or reason == "NoArtifact" or reason == "HealthCheckCanceled"
end

if ready.status == "False" then
  if waiting(ready.reason) then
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

-- Follows pkg/apis/**/*_lifecycle.go and pkg/reconciler of Knative Serving v0.50.0 and Eventing v0.49.2. Ready sums up
-- the conditions that have no severity. Unknown means that work goes on, and False mostly that it has failed.

-- Argo CD has no global os unless useOpenLibs is set.
local os = require("os")

-- Some kinds of the internal groups never get a status.
local groups = { serving = true, eventing = true, messaging = true, sources = true, flows = true, sinks = true }
if not groups[(obj.apiVersion or ""):match("^(%a+)%.knative%.dev/") or ""] then
  return { status = "Healthy", defer = true }
end

local status = obj.status or {}
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type or ""] = condition
end

local function verdict(health, reason, message, condition)
  local words = condition and (condition.message ~= "" and condition.message or condition.reason)
  return { status = health, reason = reason, message = words and message .. ": " .. words or message }
end

-- Eventing says False with these reasons while a pod, a channel or an address is on its way.
local startReasons = {
  ChannelNotReady = true,
  ChannelsNotReady = true,
  DispatcherDeploymentFalse = true,
  DispatcherEndpointsDoesNotExist = true,
  DispatcherEndpointsNotReady = true,
  EmptyHostname = true,
  EndpointsUnavailable = true,
  JsonataCertificateNotReady = true,
  JsonataDeploymentUnavailable = true,
  MinimumReplicasUnavailable = true,
  NoAddress = true,
  NoURL = true,
  SubscriptionsNotReady = true,
  WaitingForServiceEndpoints = true,
  emptyAddress = true,
  emptyHostname = true,
  ["nil URL"] = true,
}

local function onItsWay(condition)
  local reason, message = condition.reason or "", condition.message or ""
  -- A node may still be added. Serving reports ProgressDeadlineExceeded if none is.
  if reason == "Unschedulable" or (reason == "RevisionFailed" and message:find("%d+/%d+ nodes are available")) then
    return true
  end
  -- A Service's route only repeats that its configuration has no ready revision.
  if reason == "RevisionMissing" and (conditions.ConfigurationsReady or { status = "True" }).status ~= "True" then
    return true
  end
  if startReasons[reason] or message:find("address not set for", 1, true) then
    -- A slow start and a crash loop read the same. Allow ten minutes, as a Deployment does by default.
    local since = condition.lastTransitionTime
    return not since or since > os.date("!%Y-%m-%dT%H:%M:%SZ", os.time() - 600)
  end
  return false
end

local ready, awaited = conditions.Ready or {}, nil
for _, condition in ipairs(status.conditions or {}) do
  -- A condition with a severity is advice, and Active=False means scaled to zero.
  local counts = (condition.severity or "") == "" and condition.type ~= "Active" and condition.type ~= "Ready"
  if counts and condition.status == "False" then
    if not onItsWay(condition) then
      return verdict("Degraded", "NotReady", "not ready (" .. tostring(condition.type) .. ")", condition)
    end
    awaited = awaited or condition
  end
end

if ready.status == "False" and not awaited and not onItsWay(ready) then
  return verdict("Degraded", "NotReady", "not ready", ready)
end
if ready.status == "True" and not awaited then
  return verdict("Healthy", "Ready", status.url and "serving at " .. status.url or "ready")
end
return verdict("Progressing", "Pending", "waiting to be ready", awaited or ready)

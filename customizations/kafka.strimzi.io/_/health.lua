-- Reads the status of Strimzi's kafka.strimzi.io, where the type of the condition that is True names the state.

local metadata, spec, status = obj.metadata or {}, obj.spec or {}, obj.status or {}
local annotations = metadata.annotations or {}
local conditions = {}
for _, condition in ipairs(status.conditions or {}) do
  conditions[condition.type or ""] = condition
end

local function is(name, value)
  return conditions[name] ~= nil and conditions[name].status == value
end

local function verdict(health, reason, message, condition)
  local words = condition and (condition.message ~= "" and condition.message or condition.reason)
  return { status = health, reason = reason, message = words and message .. ": " .. words or message }
end

local function stoppedOnPurpose(reason, message)
  return { status = "Suspended", reason = reason, message = message, blocking = false }
end

if annotations["strimzi.io/pause-reconciliation"] == "true" then
  return verdict("Suspended", "Paused", "paused by the annotation strimzi.io/pause-reconciliation")
end
if obj.kind == "KafkaTopic" and annotations["strimzi.io/managed"] == "false" then
  return stoppedOnPurpose("Unmanaged", "left alone because of the annotation strimzi.io/managed")
end
if annotations["strimzi.io/rebalance-template"] == "true" then
  return verdict("Healthy", "Static", "a template for automatic rebalances")
end

local fault = (is("NotReady", "True") and conditions.NotReady) or (is("Ready", "False") and conditions.Ready)
if fault and fault.reason == "Creating" then
  return verdict("Progressing", "Creating", "being created", fault)
elseif fault then
  return verdict("Degraded", "NotReady", "not ready", fault)
end

-- A KafkaConnector has one of these reports, a KafkaMirrorMaker2 several. Older releases stay Ready when a task fails.
local starting
for _, report in ipairs(status.connectors or { status.connectorStatus }) do
  local connector = "connector " .. (report.name or "")
  local state = (report.connector or {}).state
  if state == "FAILED" then
    return verdict("Degraded", "ConnectorFailed", connector .. " has failed")
  elseif state == "UNASSIGNED" or state == "RESTARTING" then
    starting = starting or connector .. " is " .. state
  end
  for _, task in ipairs(report.tasks or {}) do
    if task.state == "FAILED" then
      return verdict("Degraded", "TaskFailed", "task " .. (task.id or 0) .. " of " .. connector .. " has failed")
    end
  end
end

if is("Ready", "True") then
  if spec.pause or spec.state == "paused" or spec.state == "stopped" then
    return stoppedOnPurpose("Stopped", (spec.state or "paused") .. ", as its spec asks")
  end
  if starting then
    return verdict("Progressing", "ConnectorStarting", starting)
  end
  return verdict("Healthy", "Ready", "ready")
end
if obj.kind == "KafkaNodePool" and status.observedGeneration then
  -- A pool has no Ready condition: its Kafka reports on the nodes.
  return verdict("Healthy", "Reconciled", (status.replicas or 0) .. " nodes assigned")
end

if is("ProposalReady", "True") and annotations["strimzi.io/rebalance-auto-approval"] ~= "true" then
  return stoppedOnPurpose("ProposalReady", "its proposal is ready; approve it with the annotation strimzi.io/rebalance")
end
if is("Stopped", "True") then
  return verdict("Suspended", "RebalanceStopped", "the rebalance was stopped before it finished")
end
for _, state in ipairs({ "PendingProposal", "ProposalReady", "Rebalancing", "ReconciliationPaused" }) do
  if is(state, "True") then
    return verdict("Progressing", state, "its state is " .. state, conditions[state])
  end
end
return verdict("Progressing", "Pending", "waiting for Strimzi to report on it")

-- Follows Strimzi 1.2.0: StatusUtils.java, the cluster operator's Kafka*AssemblyOperator.java and the topic operator's
-- BatchingTopicController.java. The type of the condition that is True names the state. Every failure is tried again.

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

local function annotated(name)
  return (annotations["strimzi.io/" .. name] or ""):lower() == "true"
end

if annotated("pause-reconciliation") then
  return verdict("Suspended", "Paused", "paused by the annotation strimzi.io/pause-reconciliation")
end
if obj.kind == "KafkaTopic" and annotations["strimzi.io/managed"] == "false" then
  return stoppedOnPurpose("Unmanaged", "left alone because of the annotation strimzi.io/managed")
end
if annotated("rebalance-template") then
  return verdict("Healthy", "Static", "a template for automatic rebalances")
end

local fault = (is("NotReady", "True") and conditions.NotReady) or (is("Ready", "False") and conditions.Ready)
if fault and fault.reason == "Creating" then
  return verdict("Progressing", "Creating", "being created", fault)
elseif fault and fault.message == "Kafka cluster is not Ready" then
  return verdict("Progressing", "AwaitingKafka", "waiting", fault)
end

-- The first line of a Java stack trace is the error.
local function failure(reason, message, report)
  return verdict("Degraded", reason, message, { message = (report.trace or ""):match("^[^\n]+") })
end

-- A KafkaConnector has one of these reports, a KafkaMirrorMaker2 several. Older releases stay Ready when a task fails.
local starting
for _, report in ipairs(status.connectors or { status.connectorStatus }) do
  local connector = "connector " .. (report.name or "")
  local state = (report.connector or {}).state
  if state == "FAILED" then
    return failure("ConnectorFailed", connector .. " has failed", report.connector)
  elseif state == "UNASSIGNED" or state == "RESTARTING" then
    starting = starting or connector .. " is " .. state
  end
  for _, task in ipairs(report.tasks or {}) do
    if task.state == "FAILED" then
      return failure("TaskFailed", "task " .. (task.id or 0) .. " of " .. connector .. " has failed", task)
    end
  end
end
if fault then
  return verdict("Degraded", "NotReady", "not ready", fault)
end

if is("Ready", "True") then
  if spec.pause or spec.state == "paused" or spec.state == "stopped" then
    return stoppedOnPurpose("Stopped", (spec.state or "paused") .. ", as its spec asks")
  end
  if starting then
    return verdict("Progressing", "ConnectorStarting", starting)
  end
  -- A topic stays Ready while Cruise Control changes its replicas. Only a failure has a message.
  local change = status.replicasChange or {}
  if change.message then
    return verdict("Degraded", "ReplicasChangeFailed", change.message)
  elseif change.state then
    return verdict("Progressing", "ChangingReplicas", "the change of its replicas is " .. change.state)
  end
  return verdict("Healthy", "Ready", "ready")
end
if obj.kind == "KafkaNodePool" and status.observedGeneration then
  -- A pool has no Ready condition: its Kafka reports on the nodes.
  return verdict("Healthy", "Reconciled", (status.replicas or 0) .. " nodes assigned")
end

-- The operator removes this annotation once it has acted on it.
local asked = annotations["strimzi.io/rebalance"]
local goesOn = asked == "approve" or asked == "refresh" or annotated("rebalance-auto-approval")
if is("ProposalReady", "True") and not goesOn then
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

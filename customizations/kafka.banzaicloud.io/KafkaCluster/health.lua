-- Reads Koperator's KafkaCluster: the state of the cluster, of Cruise Control's topic and of each broker.

local status = obj.status or {}
local state, topic = status.state or "", status.cruiseControlTopicStatus or ""

if state == "" then
  return { status = "Progressing", reason = "AwaitingStatus", message = "waiting for Koperator to report" }
elseif state ~= "ClusterRunning" then
  return { status = "Progressing", reason = state, message = "state is " .. state }
elseif topic ~= "" and topic ~= "CruiseControlTopicReady" then
  return { status = "Progressing", reason = "CruiseControlTopicNotReady", message = "waiting for Cruise Control's topic" }
end

local misconfigured, rebalancing = {}, {}
for id, broker in pairs(status.brokersState or {}) do
  local action = (broker.gracefulActionState or {}).cruiseControlState
  if broker.configurationState == "ConfigOutOfSync" or broker.perBrokerConfigurationState == "PerBrokerConfigError" then
    table.insert(misconfigured, id)
  elseif action and action ~= "" and not action:find("Succeeded$") then
    table.insert(rebalancing, id .. " is " .. action)
  end
end
table.sort(misconfigured)
table.sort(rebalancing)

if #misconfigured > 0 then
  return { status = "Degraded", reason = "ConfigOutOfSync", message = "configuration not applied to broker " .. table.concat(misconfigured, ", ") }
elseif #rebalancing > 0 then
  return { status = "Progressing", reason = "Rebalancing", message = "broker " .. table.concat(rebalancing, ", ") }
end
return { status = "Healthy", reason = state }

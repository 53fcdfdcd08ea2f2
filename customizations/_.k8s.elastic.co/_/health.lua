-- Reads the status of Elastic Cloud on Kubernetes (ECK): `health` as a colour, node counts, and Elasticsearch's `phase`.

local spec, status = obj.spec or {}, obj.status or {}
local health, phase = status.health or "", status.phase or ""

-- What red means. Kinds that run as a Deployment are red whenever no pod is ready, as on every first start.
local red = ({
  Agent = "Degraded",
  ApmServer = "Progressing",
  Beat = "Degraded",
  ElasticMapsServer = "Progressing",
  Elasticsearch = "Degraded",
  EnterpriseSearch = "Progressing",
  Kibana = "Progressing",
  Logstash = "Degraded",
})[obj.kind]
if not red then
  return { status = "Healthy", defer = true }
end

local available, expected = status.availableNodes or 0, status.expectedNodes or spec.count or 0
if obj.kind == "Elasticsearch" then
  for _, nodeSet in ipairs(spec.nodeSets or {}) do
    expected = expected + (nodeSet.count or 0)
  end
end
local nodes = available .. (expected > 0 and " of " .. expected or "") .. " nodes available"

local function verdict(result, reason, summary)
  return { status = result, reason = reason, message = summary .. "; " .. nodes }
end

if phase == "Invalid" or phase == "Stalled" then
  return verdict("Degraded", phase, "phase is " .. phase)
elseif phase ~= "" and phase ~= "Ready" then
  return verdict("Progressing", phase, "phase is " .. phase)
end
if spec.count == 0 and available == 0 then
  return { status = "Suspended", reason = "ScaledToZero", message = "its spec asks for no nodes", blocking = false }
end
for _, field in ipairs({ "associationStatus", "elasticsearchAssociationStatus", "kibanaAssociationStatus", "fleetServerAssociationStatus" }) do
  if status[field] == "Failed" then
    return verdict("Degraded", "AssociationFailed", field .. " is Failed")
  elseif status[field] == "Pending" then
    return verdict("Progressing", "AssociationPending", field .. " is Pending")
  end
end

if health == "red" then
  return verdict(red, "HealthRed", "health is red")
elseif health == "yellow" then
  return verdict("Progressing", "HealthYellow", "health is yellow")
elseif health == "green" and available < expected then
  return verdict("Progressing", "NodesUnavailable", "health is green")
elseif health == "green" then
  return verdict("Healthy", "HealthGreen", "health is green")
elseif health ~= "" then
  return verdict("Unknown", "HealthUnknown", "health is " .. health)
end
-- A new object has no status. ECK never writes an empty one, which on these two is Unknown, as in Argo CD.
local unknown = obj.status ~= nil and next(status) == nil and (obj.kind == "Elasticsearch" or obj.kind == "Beat")
return { status = unknown and "Unknown" or "Progressing", reason = "AwaitingStatus", message = "waiting for ECK to report its health" }

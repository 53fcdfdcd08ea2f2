-- Reads status.compliant in policy.open-cluster-management.io: Policy (on the hub or replicated), ConfigurationPolicy,
-- OperatorPolicy and CertificatePolicy.

local status = obj.status or {}

local function waiting(reason, message)
  return { status = "Progressing", reason = reason, message = message }
end

local function violations()
  local found = {}
  for _, cluster in ipairs(status.status or {}) do
    if cluster.compliant == "NonCompliant" then
      table.insert(found, "cluster " .. tostring(cluster.clustername))
    end
  end
  for _, template in ipairs(status.details or {}) do
    if template.compliant == "NonCompliant" then
      local latest = (template.history or {})[1] or {}
      table.insert(found, latest.message or (template.templateMeta or {}).name or "a template")
    end
  end
  -- A list on a ConfigurationPolicy, and a map by namespace on a CertificatePolicy.
  for _, detail in pairs(status.compliancyDetails or {}) do
    if detail.Compliant == "NonCompliant" or (detail.nonCompliantCertificates or 0) > 0 then
      table.insert(found, detail.message or ((detail.conditions or {})[1] or {}).message or "an object")
    end
  end
  table.sort(found)
  return found
end

if obj.kind == "Policy" and (obj.spec or {}).disabled == true then
  return { status = "Healthy", reason = "Disabled", message = "disabled, so it asks nothing of any cluster" }
end
local generation = (obj.metadata or {}).generation or 0
if (status.lastEvaluatedGeneration or generation) < generation then
  return waiting("StaleStatus", "waiting for generation " .. generation .. " to be evaluated")
end

local summary
for _, condition in ipairs(status.conditions or {}) do
  if condition.type == "Compliant" then
    summary = condition
  end
end
if obj.kind == "OperatorPolicy" and not summary then
  return waiting("Pending", "waiting for it to be evaluated")
end

if status.compliant == "Compliant" then
  return { status = "Healthy", reason = "Compliant" }
end
if status.compliant == "NonCompliant" then
  local found = violations()
  local message = #found > 0 and "not compliant: " .. table.concat(found, "; ") or "not compliant"
  return { status = "Degraded", reason = "NonCompliant", message = summary and summary.message or message }
end
if (status.compliant or "") ~= "" then
  return waiting("Pending", "compliance is " .. status.compliant)
end
if #(status.placement or {}) > 0 and #(status.status or {}) == 0 then
  return { status = "Healthy", reason = "NoClusters", message = "its placement selects no cluster" }
end
return waiting("Pending", "waiting for it to be evaluated")

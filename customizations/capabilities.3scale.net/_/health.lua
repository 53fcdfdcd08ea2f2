-- Reads the conditions that 3scale's capabilities share: Ready or Synced, and one for each way not to be.

local status = obj.status or {}
local holding, refusal = {}, nil
for _, condition in ipairs(status.conditions or {}) do
  if condition.status == "True" then
    holding[condition.type or ""] = condition.message or ""
  elseif condition.type == "Ready" and condition.status == "False" and (condition.message or "") ~= "" then
    refusal = condition.message
  end
end

local function because(health, reason, summary)
  return { status = health, reason = reason, message = (holding[reason] or "") ~= "" and holding[reason] or summary }
end

if holding.Invalid then
  return because("Degraded", "Invalid", "its spec is invalid")
elseif holding.Failed then
  return because("Degraded", "Failed", "it could not be synchronised with 3scale")
elseif holding.Orphan then
  return because("Degraded", "Orphan", "it refers to something that does not exist")
elseif status.state == "suspended" or status.developerUserState == "suspended" or status.accountState == "suspended" then
  return because("Suspended", "Suspended", "suspended in 3scale")
elseif holding.Waiting then
  return because("Suspended", "Waiting", "waiting for something else to happen in 3scale")
elseif holding.Ready or holding.Synced then
  return { status = "Healthy", reason = "Synced" }
elseif (status.tenantId or 0) > 0 and not status.conditions then
  -- Older operators record only the id of a Tenant that they have created.
  return { status = "Healthy", reason = "Created" }
elseif refusal then
  -- Kinds that have only Ready put their error in its message.
  return because("Degraded", "NotReady", refusal)
end
return because("Progressing", "NotSynced", "waiting to be synchronised with 3scale")

-- Reads status.ancestors on Airlock Microgateway's policies, which follow the Gateway API's policy attachment.

local ancestors = (obj.status or {}).ancestors
local attaches = (obj.spec or {}).targetRefs ~= nil or string.sub(obj.kind or "", -6) == "Policy"
if ancestors == nil and not attaches then
  -- Settings that a policy refers to attach to nothing, and most of them never get a status.
  return { defer = true, status = "Healthy" }
end
if #(ancestors or {}) == 0 then
  return { status = "Progressing", reason = "Pending", message = "no Gateway has reported on it yet" }
end

local generation = (obj.metadata or {}).generation or 0
local waiting
for _, ancestor in ipairs(ancestors) do
  local gateway = (ancestor.ancestorRef or {}).name or "its Gateway"
  local current = {}
  for _, condition in ipairs(ancestor.conditions or {}) do
    if (condition.observedGeneration or generation) >= generation then
      current[condition.type or ""] = condition
    end
  end
  local accepted, resolved = current.Accepted or {}, current.ResolvedRefs or {}
  local refusal = accepted.status == "False" and accepted or resolved.status == "False" and resolved
  if next(current) == nil or accepted.status == "Unknown" then
    waiting = waiting or "waiting for " .. gateway .. " to accept it"
  elseif refusal or accepted.status ~= "True" then
    refusal = refusal or {}
    local message = gateway .. ": " .. (refusal.message or "it has reported without accepting the policy")
    return { status = "Degraded", reason = refusal.reason or "NotAccepted", message = message }
  end
end
if waiting then
  return { status = "Progressing", reason = "Pending", message = waiting }
end
return { status = "Healthy", reason = "Accepted" }

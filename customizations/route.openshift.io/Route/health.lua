-- Reads RouteStatus of route.openshift.io/v1: the Admitted condition of each router that selects it.

local admitted, pending
for _, ingress in ipairs((obj.status or {}).ingress or {}) do
  local router, answer = "router " .. (ingress.routerName or "default"), {}
  for _, condition in ipairs(ingress.conditions or {}) do
    if condition.type == "Admitted" then
      answer = condition
    end
  end
  if answer.status == "False" then
    local words = answer.message or answer.reason or "no cause given"
    return { status = "Degraded", reason = "NotAdmitted", message = "rejected by " .. router .. ": " .. words }
  elseif answer.status == "True" then
    admitted = admitted or router
  else
    pending = pending or router
  end
end

if admitted and not pending then
  return { status = "Healthy", reason = "Admitted", message = "admitted by " .. admitted }
end
local message = "waiting for " .. (pending or "a router") .. " to admit it"
return { status = "Progressing", reason = "Pending", message = message }

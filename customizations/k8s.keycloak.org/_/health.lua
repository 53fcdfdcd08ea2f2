-- Reads the conditions of the Keycloak operator's Keycloak and KeycloakRealmImport.

local holds, messages = {}, {}
for _, condition in ipairs((obj.status or {}).conditions or {}) do
  -- Older releases write a boolean.
  holds[condition.type or ""] = condition.status == "True" or condition.status == true
  messages[condition.type or ""] = condition.message ~= "" and condition.message or nil
end

if holds.HasErrors then
  return { status = "Degraded", reason = "HasErrors", message = messages.HasErrors or "its operator reports errors" }
elseif obj.kind ~= "Keycloak" and obj.kind ~= "KeycloakRealmImport" then
  return { status = "Healthy", defer = true }
elseif holds.RollingUpdate then
  return { status = "Progressing", reason = "RollingUpdate", message = messages.RollingUpdate or "its pods are being replaced" }
elseif holds.Ready or holds.Done then
  return { status = "Healthy", reason = holds.Ready and "Ready" or "Done" }
elseif (obj.spec or {}).instances == 0 then
  return { status = "Suspended", reason = "ScaledToZero", message = "its spec asks for no instances", blocking = false }
end
return { status = "Progressing", reason = "NotReady", message = messages.Ready or messages.Started or "waiting for the Keycloak operator" }

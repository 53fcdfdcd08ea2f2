-- Follows KEDA v2.20.2, pkg/eventemitter/eventemitter.go. Active is the only condition, and False means that sending
-- events has failed.

for _, condition in ipairs((obj.status or {}).conditions or {}) do
  if condition.type == "Active" and condition.status == "True" then
    return { status = "Healthy", reason = "Active", message = "set up to send events" }
  elseif condition.type == "Active" and condition.status == "False" then
    return { status = "Degraded", reason = "SendFailed", message = condition.message or "cannot send events" }
  end
end
return { status = "Progressing", reason = "Pending", message = "waiting for KEDA to set it up" }

-- Reads the conditions that all AWS Controllers for Kubernetes (ACK) share. Their `reason` is prose, not a code.

local conditions = {}
for _, condition in ipairs((obj.status or {}).conditions or {}) do
  conditions[(condition.type or "") .. "=" .. (condition.status or "")] = condition
end

-- The first that is present decides. ACK.Terminal is not `terminal` here: the status carries no generation, so it
-- may be left over from the spec that a sync has just corrected.
local meanings = {
  { "ACK.Terminal=True", "Degraded", "Rejected" },
  { "ACK.ReferencesResolved=False", "Degraded", "ReferenceFailed" },
  { "ACK.Recoverable=True", "Progressing", "Retrying" },
  { "ACK.ReferencesResolved=Unknown", "Progressing", "ResolvingReferences" },
  { "ACK.ResourceSynced=False", "Progressing", "NotSynced" },
  { "ACK.ResourceSynced=Unknown", "Progressing", "NotSynced" },
  { "Ready=False", "Progressing", "NotReady" },
  { "Ready=Unknown", "Progressing", "NotReady" },
  { "ACK.ResourceSynced=True", "Healthy", "Synced" },
  { "Ready=True", "Healthy", "Synced" },
}
for _, meaning in ipairs(meanings) do
  local condition = conditions[meaning[1]]
  if condition then
    local message = condition.message ~= "" and condition.message or meaning[1]
    if (condition.reason or "") ~= "" and condition.reason ~= message then
      message = message .. ": " .. condition.reason
    end
    return { status = meaning[2], reason = meaning[3], message = message }
  end
end
return { status = "Progressing", reason = "AwaitingStatus", message = "waiting for its ACK controller to report" }

-- Reads CloudNativePG's postgresql.cnpg.io/v1 beside Cluster: a Backup's phase, and `applied` on objects in a database.

local status = obj.status or {}

local function verdict(health, reason, message, words)
  return { status = health, reason = reason, message = (words or "") ~= "" and message .. ": " .. words or message }
end

if obj.kind == "Backup" then
  if status.phase == "completed" then
    return verdict("Healthy", "Completed", "completed")
  end
  if status.phase == "failed" or status.phase == "walArchivingFailing" or status.phase == "invalid backup definition" then
    local failed = verdict("Degraded", "Failed", status.phase, status.error)
    failed.terminal = status.phase == "failed"
    return failed
  end
  return verdict("Progressing", "Running", status.phase or "waiting to start", status.error)
end

-- DatabaseRole follows CloudNativePG v1.30.0, api/v1/databaserole_funcs.go.
local applied = { Database = true, DatabaseRole = true, Publication = true, Subscription = true }
if not applied[obj.kind or ""] then
  return { status = "Healthy", defer = true }
end
if status.applied == false then
  -- observedGeneration advances only on success.
  local failed = verdict("Degraded", "NotApplied", "cannot be applied", status.message)
  failed.allowStale = true
  return failed
end
if status.applied then
  return verdict("Healthy", "Applied", "applied")
end
return verdict("Progressing", "Pending", "waiting for the primary instance to apply it", status.message)

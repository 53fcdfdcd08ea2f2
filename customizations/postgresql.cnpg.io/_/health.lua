-- Follows CloudNativePG v1.30.0, api/v1/{backup,database,databaserole}_funcs.go and, in internal/controller,
-- pooler_{controller,status}.go and scheduledbackup_controller.go.

local spec, status = obj.spec or {}, obj.status or {}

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

if (obj.kind == "Pooler" or obj.kind == "ScheduledBackup") and (status.error or "") ~= "" then
  return verdict("Degraded", "InvalidDefinition", "its definition is invalid", status.error)
end

if obj.kind == "ScheduledBackup" then
  if spec.suspend then
    return verdict("Suspended", "Suspended", "suspended by spec.suspend")
  elseif status.lastCheckTime then
    return verdict("Healthy", "Scheduled", "scheduled")
  end
  return verdict("Progressing", "Pending", "waiting for CloudNativePG to schedule it")
end

if obj.kind == "Pooler" then
  if status.phase == "failed" then
    return verdict("Degraded", "Failed", "failed", status.phaseReason)
  elseif status.phase == "inactive" then
    return verdict("Progressing", "Inactive", "waiting for its cluster and Secrets", status.phaseReason)
  elseif status.phase == "paused" and (spec.pgbouncer or {}).paused then
    local paused = verdict("Suspended", "Paused", "paused by spec.pgbouncer.paused")
    paused.blocking = false
    return paused
  end
  -- The status counts the pods that exist, ready or not. Older releases have no phase.
  local pods, desired = status.instances or 0, spec.instances or 1
  local counts = pods .. " of " .. desired .. " instances created"
  if pods ~= desired or (status.phase or "active") ~= "active" then
    return verdict("Progressing", "Pending", counts)
  end
  return verdict("Healthy", "Active", counts)
end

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
local waiting = verdict("Progressing", "Pending", "waiting for the primary instance to apply it", status.message)
if status.message == "waiting for the cluster to become primary" then
  -- A replica cluster applies nothing until someone promotes it.
  waiting.blocking = false
end
return waiting

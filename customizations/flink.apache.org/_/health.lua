-- Reads the Flink operator's FlinkDeployment and FlinkSessionJob: the states of the reconciliation, the JobManager and the job.

if obj.kind ~= "FlinkDeployment" and obj.kind ~= "FlinkSessionJob" then
  return { status = "Healthy", defer = true }
end
local wanted, status = (obj.spec or {}).job, obj.status or {}
local reconciliation = status.reconciliationStatus or {}
local manager, job = status.jobManagerDeploymentStatus, (status.jobStatus or {}).state or ""
local fault = status.error ~= "" and status.error or reconciliation.error or ""

local function verdict(health, reason, message)
  return { status = health, reason = reason, message = fault ~= "" and message .. ": " .. fault or message }
end

if reconciliation.state == "ROLLED_BACK" then
  return verdict("Degraded", "RolledBack", "its last upgrade was rolled back")
elseif manager == "ERROR" then
  return verdict("Degraded", "JobManagerError", "its JobManager cannot be deployed")
elseif fault ~= "" then
  return verdict("Degraded", "Error", "its operator reports an error")
elseif reconciliation.state == "UPGRADING" or reconciliation.state == "ROLLING_BACK" then
  return verdict("Progressing", "Deploying", "its reconciliation is " .. reconciliation.state)
elseif job == "FAILED" or job == "FAILING" then
  return verdict("Degraded", "JobFailed", "its job is " .. job)
end

local suspended = status.lifecycleState == "SUSPENDED" or job == "SUSPENDED"
if wanted and suspended ~= (wanted.state == "suspended") then
  return verdict("Progressing", suspended and "Resuming" or "Suspending", "waiting for its job to be " .. (wanted.state or "running"))
elseif suspended then
  return verdict("Healthy", "JobSuspended", "its job is suspended")
elseif job == "FINISHED" and wanted then
  return verdict("Healthy", "JobFinished", "its job has finished")
elseif obj.kind == "FlinkDeployment" and manager ~= "READY" then
  return verdict("Progressing", "JobManagerNotReady", "its JobManager is " .. (manager or "not deployed yet"))
elseif job == "CANCELED" then
  return verdict("Degraded", "JobCanceled", "its job was cancelled")
elseif job == "RUNNING" then
  return verdict("Healthy", "JobRunning", "its job is running")
elseif obj.kind == "FlinkDeployment" and not wanted and (job == "" or job == "FINISHED") then
  return verdict("Healthy", "Ready", "its session cluster is ready")
end
return verdict("Progressing", "JobNotRunning", "its job is " .. (job ~= "" and job or "not submitted yet"))

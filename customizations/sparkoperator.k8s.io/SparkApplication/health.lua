-- Reads applicationState and executorState of SparkApplication in sparkoperator.k8s.io/v1beta2.

local spec, status = obj.spec or {}, obj.status or {}
local application = status.applicationState or {}
local state = application.state or ""
local words = (application.errorMessage or "") ~= "" and ": " .. application.errorMessage or ""

local function executors_needed()
  local conf, dynamic = spec.sparkConf or {}, spec.dynamicAllocation or {}
  if dynamic.enabled then
    return dynamic.minExecutors or 0
  end
  -- Without a minimum, streaming keeps one executor and batch may keep none.
  if conf["spark.streaming.dynamicAllocation.enabled"] == "true" then
    return tonumber(conf["spark.streaming.dynamicAllocation.minExecutors"] or "") or 1
  end
  if conf["spark.dynamicAllocation.enabled"] == "true" then
    return tonumber(conf["spark.dynamicAllocation.minExecutors"] or "") or 0
  end
  return (spec.executor or {}).instances or tonumber(conf["spark.executor.instances"] or "") or 1
end

if state == "COMPLETED" then
  return { status = "Healthy", reason = "Completed" }
end
if state == "FAILED" then
  return { status = "Degraded", reason = "Failed", message = "it failed" .. words, terminal = true }
end
if state == "SUBMISSION_FAILED" then
  -- The operator retries as restartPolicy allows, and then says FAILED.
  return { status = "Degraded", reason = "SubmissionFailed", message = "it could not be submitted" .. words }
end
if state == "SUSPENDED" then
  return { status = "Suspended", reason = "Suspended", message = "suspended" }
end
if state ~= "RUNNING" then
  local message = state == "" and "waiting to be submitted" or "state is " .. state .. words
  return { status = "Progressing", reason = "Pending", message = message }
end

-- A streaming application is well while it runs; a hook has to finish.
local annotations = (obj.metadata or {}).annotations or {}
if annotations["argocd.argoproj.io/hook"] or annotations["helm.sh/hook"] then
  return { status = "Progressing", reason = "Running", message = "running, and a hook has to complete" }
end
local running, needed = 0, executors_needed()
for _, executor in pairs(status.executorState or {}) do
  running = running + (executor == "RUNNING" and 1 or 0)
end
local message = running .. " of " .. needed .. " executors running"
if running < needed then
  return { status = "Progressing", reason = "ExecutorsPending", message = message }
end
return { status = "Healthy", reason = "Running", message = message }

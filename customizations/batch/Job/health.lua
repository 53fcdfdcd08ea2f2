-- Reads JobStatus of batch/v1. Only the conditions say that a Job has ended: the counts also move while it retries.

local function map(value)
  return type(value) == "table" and value or {}
end

local function text(value)
  return type(value) == "string" and value ~= "" and value or nil
end

local function count(value)
  return type(value) == "number" and value or 0
end

local status = map(obj.status)
local suspend, completions, parallelism
if type(obj.spec) == "table" then
  suspend, completions, parallelism = obj.spec.suspend, obj.spec.completions, obj.spec.parallelism
end

local holds = {}
for _, condition in ipairs(map(status.conditions)) do
  if type(condition) == "table" and text(condition.type) and condition.status == "True" then
    holds[condition.type] = condition
  end
end

-- FailureTarget cannot be undone; Failed follows once the last pod has stopped.
local failure = holds.Failed or holds.FailureTarget
if failure then
  return {
    status = "Degraded",
    reason = text(failure.reason) or "Failed",
    message = text(failure.message) or text(failure.reason) or "the Job failed",
    terminal = true,
  }
end

local progress = count(status.succeeded) .. " of " .. (type(completions) == "number" and completions or 1) .. " completions"
if type(completions) ~= "number" and count(parallelism) > 1 then
  -- A work queue has no target: it ends when its workers have.
  progress = count(status.succeeded) .. " succeeded, " .. count(status.active) .. " active"
end

if holds.Complete then
  return { status = "Healthy", reason = "Complete", message = progress }
end
if holds.SuccessCriteriaMet then
  return { status = "Progressing", reason = "Finishing", message = "succeeded; waiting for its last pods to stop" }
end
if suspend == true then
  return { status = "Suspended", reason = "Suspended", message = "suspended at " .. progress }
end
if holds.Suspended then
  return { status = "Progressing", reason = "Resuming", message = "resuming at " .. progress }
end

if count(status.failed) > 0 then
  progress = progress .. "; " .. status.failed .. (status.failed == 1 and " pod" or " pods") .. " failed"
end
if parallelism == 0 then
  progress = progress .. "; parallelism is 0, so no pod will start"
end
return { status = "Progressing", reason = "Running", message = progress }

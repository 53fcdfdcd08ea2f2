-- Reads Kruise Rollouts' Rollout: its phase, the state of the current step, and the Succeeded condition.

local spec, status = obj.spec or {}, obj.status or {}
local strategy, phase = spec.strategy or {}, status.phase or ""
local message = status.message ~= "" and status.message or "phase is " .. phase

if phase == "" then
  return { status = "Progressing", reason = "AwaitingStatus", message = "waiting for Kruise Rollouts to report" }
elseif phase == "Disabled" and spec.disabled then
  return { status = "Suspended", reason = "Disabled", message = "disabled in its spec", blocking = false }
elseif phase == "Disabled" then
  return { status = "Degraded", reason = "Disabled", message = "disabled, although its spec does not ask for that" }
elseif phase == "Healthy" then
  -- It returns to this phase after a rollback too.
  for _, condition in ipairs(status.conditions or {}) do
    if condition.type == "Succeeded" and condition.status == "False" then
      return { status = "Degraded", reason = "RolledBack", message = "its last release did not succeed: " .. message }
    end
  end
  return { status = "Healthy", reason = "Completed", message = message }
end

local progress = status.canaryStatus or status.blueGreenStatus or {}
local steps = (strategy.canary or strategy.blueGreen or {}).steps or {}
local pause = (steps[progress.currentStepIndex or 0] or {}).pause or {}
local awaitsApproval = progress.currentStepState == "StepPaused" and (pause.duration or 0) == 0
if phase == "Progressing" and (awaitsApproval or strategy.paused) then
  return { status = "Suspended", reason = "Paused", message = message }
end
return { status = "Progressing", reason = phase, message = message }

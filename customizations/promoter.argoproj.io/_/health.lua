-- Reads GitOps Promoter's promoter.argoproj.io/v1alpha1: Ready on every kind, then the state of gates and promotions.
-- Gates and promotions follow commits and can take days, so once the object is Ready they do not hold a wave.

if obj.kind == "ControllerConfiguration" or obj.kind == "RevertCommit" then
  return { defer = true, status = "Healthy" }
end

local status = obj.status or {}
local ready = {}
for _, condition in ipairs(status.conditions or {}) do
  if condition.type == "Ready" then
    ready = condition
  end
end
-- YAML reads an unquoted True or False as a boolean.
if ready.status == "False" or ready.status == false then
  return { status = "Degraded", reason = ready.reason or "NotReady", message = ready.message or "Ready is false" }
end
if ready.status ~= "True" and ready.status ~= true then
  return { status = "Progressing", reason = "Pending", message = ready.message or "waiting for the promoter to report" }
end

local function aside(health, reason, message)
  return { status = health, reason = reason, message = message, blocking = false }
end

local function names_in(phase, entries)
  local names = {}
  for _, entry in ipairs(entries or {}) do
    if (entry.phase or "pending") == phase then
      table.insert(names, entry.branch or entry.key or entry.name or "unnamed")
    end
  end
  return #names > 0 and table.concat(names, ", ") or nil
end

local function gate(entries)
  local failed, pending = names_in("failure", entries), names_in("pending", entries)
  if failed then
    return aside("Degraded", "GateFailed", "the gate fails for " .. failed)
  end
  return pending and aside("Progressing", "GatePending", "the gate is pending for " .. pending)
end

local function dry_sha(side)
  local sha = ((side or {}).dry or {}).sha
  return sha ~= "" and sha or nil
end

local function promotion(environment, branch)
  local active, proposed = dry_sha(environment.active), dry_sha(environment.proposed)
  if not active or not proposed then
    return { status = "Progressing", reason = "NotHydrated", message = "waiting for a hydrated commit on " .. branch }
  end
  if active == proposed then
    return nil
  end
  local message = "promoting " .. proposed .. " to " .. branch
  for _, phase in ipairs({ "failure", "pending" }) do
    local names = names_in(phase, environment.proposed.commitStatuses)
    message = names and message .. "; " .. phase .. ": " .. names or message
  end
  return aside("Progressing", "Promoting", message)
end

local function strategy(environments)
  if #environments == 0 then
    return { status = "Progressing", reason = "Pending", message = "no environment has reported yet" }
  end
  local under_way, first
  for _, environment in ipairs(environments) do
    local branch = environment.branch or "an environment"
    local verdict = promotion(environment, branch)
    if verdict and verdict.blocking ~= false then
      return verdict
    end
    -- A commit that changes nothing in an environment moves only the hydrator's note.
    local noted = (environment.proposed.note or {}).drySha
    local hydrated = noted ~= "" and noted or dry_sha(environment.proposed)
    first = first or { sha = hydrated, branch = branch }
    if not verdict and hydrated ~= first.sha then
      verdict = aside("Progressing", "Hydrating", first.branch .. " and " .. branch .. " propose different commits")
    end
    under_way = under_way or verdict
  end
  return under_way
end

local verdict
if obj.kind == "PromotionStrategy" then
  verdict = strategy(status.environments or {})
elseif obj.kind == "ChangeTransferPolicy" then
  verdict = promotion(status, (obj.spec or {}).activeBranch or "the active branch")
elseif obj.kind == "ArgoCDCommitStatus" and #(status.applicationsSelected or {}) == 0 then
  verdict = { status = "Degraded", reason = "NoApplications", message = "its selector matches no Application" }
else
  -- A CommitStatus has none of these lists: its phase is the news that it delivers, not its own health.
  verdict = gate(status.applicationsSelected)
    or gate(status.environments)
    or gate((status.promotionStrategyContext or {}).phasePerBranch)
end
return verdict or { status = "Healthy", reason = "Ready" }

-- The evaluator's part of a verdict, for scripts that are exported to Argo CD. Comments take whole lines.

-- The script's answer, or nil if it defers.
function healthkit.ask(script)
  local values = { script() }
  local verdict = values[#values] or {}
  if type(verdict) ~= "table" or verdict.defer ~= true then return verdict end
  healthkit.deferred = verdict.status and { status = verdict.status, message = verdict.message }
end

-- The rule for stale statuses: see healthkit/model/freshness.py.
function healthkit.fresh(verdict)
  if type(verdict) ~= "table" or verdict.allowStale == true then return verdict end
  local said = verdict.status
  if said ~= "Healthy" and said ~= "Degraded" and (said ~= "Suspended" or healthkit.paused and healthkit.paused()) then
    return verdict
  end
  local function at(t, key) if type(t) == "table" then return t[key] end end
  local function whole(n)
    n = type(n) == "string" and tonumber(n) or n
    if type(n) == "number" and n % 1 == 0 then return n end
  end
  local generation, seen = whole(at(obj.metadata, "generation")), whole(at(obj.status, "observedGeneration"))
  local conditions = at(obj.status, "conditions")
  if not seen and type(conditions) == "table" then
    local ranks, best = { Ready = 5, Succeeded = 4, Available = 3, Healthy = 2, Programmed = 1 }, -1
    for _, condition in ipairs(conditions) do
      local n, rank = whole(at(condition, "observedGeneration")), ranks[at(condition, "type") or ""] or 0
      if n and n ~= 0 and (rank > best or rank == best and n > seen) then seen, best = n, rank end
    end
  end
  if not seen then
    local names = { "last", "lastObserved", "applied", "lastApplied", "handled", "lastHandled", "processed",
      "lastProcessed", "reconciled", "lastReconciled", "seen", "lastSeen", "synced", "lastSynced" }
    for _, name in ipairs(names) do
      local n = whole(at(obj.status, name .. "Generation"))
      if n and (not seen or n > seen) then seen = n end
    end
  end
  if not (generation and seen and seen < generation) then return verdict end
  local message = "waiting for its controller to observe generation " .. generation
  if seen > 0 then message = message .. "; the status describes " .. seen end
  if said ~= "Healthy" and type(verdict.message) == "string" and verdict.message ~= "" then
    message = message .. " (it was " .. said .. ": " .. verdict.message .. ")"
  end
  return { status = "Progressing", reason = "StaleStatus", message = message }
end

function healthkit.paused()
  local spec = type(obj.spec) == "table" and obj.spec or {}
  if spec.suspend == true or spec.suspended == true or spec.paused == true or spec.pause == true then return true end
  local annotations = type(obj.metadata) == "table" and obj.metadata.annotations
  if type(annotations) ~= "table" then return false end
  local group = "." .. (string.match(obj.apiVersion or "", "^(.*)/") or "")
  if string.find(group, "%.cluster%.x%-k8s%.io$") then return annotations["cluster.x-k8s.io/paused"] ~= nil end
  if group == ".kafka.strimzi.io" then
    return string.lower(tostring(annotations["strimzi.io/pause-reconciliation"])) == "true"
  end
  if group ~= ".keda.sh" then return annotations["crossplane.io/paused"] == "true" end
  for _, name in ipairs({ "paused", "paused-scale-in", "paused-scale-out" }) do
    local value = tostring(annotations["autoscaling.keda.sh/" .. name] or "false")
    if not string.find(" 0 f F false False FALSE ", " " .. value .. " ", 1, true) then return true end
  end
  return annotations["autoscaling.keda.sh/paused-replicas"] ~= nil
end

-- Whether the object's group/Kind fits a Lua pattern.
function healthkit.is(pattern)
  return string.find((string.match(obj.apiVersion or "", "^.*/") or "") .. obj.kind, pattern)
end

-- Stands in for the generic check. A script may leave a status beside `defer`, for Argo CD to read.
function healthkit.ready()
  local conditions = type(obj.status) == "table" and obj.status.conditions
  for _, condition in ipairs(type(conditions) == "table" and conditions or {}) do
    if condition.type == "Ready" and condition.status ~= "True" then
      return { status = "Progressing", reason = "NotReady", message = condition.message or "it is not Ready" }
    end
  end
  return healthkit.deferred or { status = "Healthy" }
end

-- A `require` that has the calls of the module which read no other object. `rest` asks the checks after this one.
function healthkit.require(rest)
  local hk = { condition = healthkit.condition, age = healthkit.age }
  function hk.next()
    local verdict = rest()
    if verdict.status == nil then verdict = { status = "Progressing", reason = "NoVerdict" } end
    verdict.message, verdict.reason = verdict.message or "", verdict.reason or ""
    verdict.terminal, verdict.blocking = verdict.terminal == true, verdict.blocking ~= false
    return verdict
  end
  return function(name) return name == "healthkit" and hk or require(name) end
end

function healthkit.condition(name)
  local conditions, found = type(obj.status) == "table" and obj.status.conditions, nil
  for _, condition in ipairs(type(conditions) == "table" and conditions or {}) do
    if type(condition) == "table" and condition.type == name then found = condition end
  end
  return found
end

-- Argo CD's os.time reads fields in the local time zone, so the days are counted here, in years that start in March.
function healthkit.age(timestamp)
  local year, month, day, time = string.match(timestamp or "", "^(%d%d%d%d)%-(%d%d)%-(%d%d)(.*)")
  if not year then return nil end
  local function number(digits) return tonumber(digits or "0", 10) end
  local hour, minute, second = string.match(time, "^.(%d%d):(%d%d):(%d%d)")
  local sign, zone_hours, zone_minutes = string.match(time, "([+%-])(%d%d):?(%d%d)$")
  local months = number(year) * 12 + number(month) - 3
  year, month = math.floor(months / 12), months % 12
  local leap_days = math.floor(year / 4) - math.floor(year / 100) + math.floor(year / 400)
  local days = year * 365 + leap_days + math.floor((153 * month + 2) / 5) + number(day) - 719469
  local zone = (number(zone_hours) * 60 + number(zone_minutes)) * (sign == "-" and -1 or 1)
  return os.time() - ((days * 24 + number(hour)) * 60 + number(minute) - zone) * 60 - number(second)
end

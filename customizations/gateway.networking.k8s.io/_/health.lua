-- Reads the status of gateway.networking.k8s.io/v1. Every kind reports the same conditions, in its own place: on the
-- object and its listeners, per parent of a route, or per ancestor of a policy.

local metadata, spec, status = obj.metadata or {}, obj.spec or {}, obj.status or {}
local kind = obj.kind or ""

local function verdict(health, reason, message, condition)
  local words = condition and (condition.message ~= "" and condition.message or condition.reason)
  return { status = health, reason = reason, message = words and message .. ": " .. words or message }
end

local function outdated(report)
  for _, condition in ipairs(report.conditions or {}) do
    -- Other controllers may add conditions of their own, and leave them behind.
    if condition.type == "Accepted" or condition.type == "Programmed" then
      if metadata.generation and (condition.observedGeneration or metadata.generation) < metadata.generation then
        return true
      end
    end
  end
  return false
end

local function named(ref)
  return (ref.kind or "Gateway") .. " " .. (ref.namespace and ref.namespace .. "/" or "") .. (ref.name or "")
end

local function sameParent(one, other)
  local here, there = one.namespace or metadata.namespace, other.namespace or metadata.namespace
  return one.name == other.name
    and (one.kind or "Gateway") == (other.kind or "Gateway")
    and (here == there or not here or not there)
end

local failure, wait

-- `where` starts each message. `required` lists the conditions whose absence means that the work is not done.
local function judge(report, where, required)
  if outdated(report) then
    local lag = "waiting for its controller to observe generation " .. metadata.generation
    wait = wait or verdict("Progressing", "StaleStatus", where .. lag)
    return
  end
  local found = {}
  for _, condition in ipairs(report.conditions or {}) do
    found[condition.type or ""] = condition
  end
  -- Gateways before v0.6 had other names for these two.
  found.Accepted, found.Programmed = found.Accepted or found.Scheduled, found.Programmed or found.Ready

  local function fails(name, value, reason, message)
    local condition = found[name]
    if condition and condition.status == value and condition.reason ~= "Pending" then
      failure = failure or verdict("Degraded", reason, where .. message, condition)
    end
  end
  fails("Accepted", "False", "NotAccepted", "not accepted")
  fails("ResolvedRefs", "False", "UnresolvedRefs", "a reference cannot be resolved")
  fails("Conflicted", "True", "Conflicted", "in conflict")
  fails("PartiallyInvalid", "True", "PartiallyInvalid", "some rules are dropped")

  local cause = (found.Programmed or {}).reason
  if cause == "Invalid" or cause == "AddressNotUsable" then
    fails("Programmed", "False", cause, "cannot be programmed")
  end
  if cause == "AddressNotAssigned" and (metadata.annotations or {})["healthkit/address"] == "optional" then
    found.Programmed = { status = "True" }
  end

  for _, name in ipairs({ "Accepted", "ResolvedRefs", "Programmed" }) do
    local condition = found[name]
    if (condition or required[name]) and (condition or {}).status ~= "True" then
      wait = wait or verdict("Progressing", "Pending", where .. "waiting for " .. name, condition)
    end
  end
end

local function judgeRoute()
  for _, ref in ipairs(spec.parentRefs or {}) do
    local current, leftover
    for _, parent in ipairs(status.parents or {}) do
      if sameParent(ref, parent.parentRef or {}) then
        if outdated(parent) then
          leftover = parent
        else
          current = parent
          judge(parent, named(ref) .. ": ", { Accepted = true })
        end
      end
    end
    -- A controller writes all its entries at once, so an old one beside a current one was only never removed.
    if not current then
      judge(leftover or {}, named(ref) .. ": ", { Accepted = true })
    end
  end
end

-- A default Gateway takes up a route that does not name it. Returns whether any has.
local function judgeUnnamedParents()
  local any = false
  for _, parent in ipairs(status.parents or {}) do
    if not outdated(parent) then
      any = true
      judge(parent, named(parent.parentRef or {}) .. ": ", { Accepted = true })
    end
  end
  return any
end

if kind == "GatewayClass" then
  judge(status, "", { Accepted = true })
elseif kind == "Gateway" or kind == "ListenerSet" then
  judge(status, "", { Programmed = true })
  for _, listener in ipairs(status.listeners or {}) do
    judge(listener, "listener " .. (listener.name or "") .. ": ", {})
  end
elseif kind:find("Route$") then
  if (spec.parentRefs or {})[1] then
    judgeRoute()
  elseif not judgeUnnamedParents() then
    if (spec.useDefaultGateways or "None") ~= "None" then
      return verdict("Progressing", "Pending", "waiting for a default Gateway to accept it")
    end
    return verdict("Healthy", "NoParents", "names no parent, so no controller has to accept it")
  end
elseif kind:find("Policy$") then
  if not (status.ancestors or {})[1] then
    return verdict("Progressing", "Pending", "no Gateway has taken it up; one does once a route uses its target")
  end
  for _, ancestor in ipairs(status.ancestors) do
    judge(ancestor, named(ancestor.ancestorRef or {}) .. ": ", { Accepted = true })
  end
else
  return { status = "Healthy", defer = true }
end

return failure or wait or verdict("Healthy", "Accepted", "accepted")

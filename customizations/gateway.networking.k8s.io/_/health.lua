-- Follows Gateway API v1.6.1, apis/v1/{gateway,gatewayclass,listenerset,shared,policy}_types.go. Every kind reports the
-- same conditions: on the object and its listeners, per parent of a route, or per ancestor of a policy.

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

local function find(report, name)
  for _, condition in ipairs(report.conditions or {}) do
    if condition.type == name then
      return condition
    end
  end
  return {}
end

local annotations = metadata.annotations or {}
-- The last two are older names of Pending.
local pending = { Pending = true, Waiting = true, NotReconciled = true }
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
    if condition and condition.status == value and not pending[condition.reason or ""] then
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
  if cause == "AddressNotAssigned" and annotations["healthkit/address"] == "optional" then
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

local function judgeGateway()
  -- These annotations have cert-manager create the listeners' Secrets, which can take minutes.
  local issued = annotations["cert-manager.io/issuer"] or annotations["cert-manager.io/cluster-issuer"]
  local uncertified = false
  for _, listener in ipairs(status.listeners or {}) do
    local where, refs = "listener " .. (listener.name or "") .. ": ", find(listener, "ResolvedRefs")
    if issued and refs.status == "False" and refs.reason == "InvalidCertificateRef" then
      uncertified = true
      wait = wait or verdict("Progressing", "AwaitingCertificate", where .. "waiting for cert-manager", refs)
    else
      judge(listener, where, {})
    end
  end
  -- The Gateway's own conditions may only repeat that a listener is not valid, and the listener says why.
  local accepted = find(status, "Accepted")
  local repeats = (accepted.status ~= "False" or accepted.reason == "ListenersNotValid")
    and find(status, "Programmed").reason ~= "AddressNotUsable"
  if not (repeats and (uncertified or failure)) then
    local listenersFailure, listenersWait = failure, wait
    failure, wait = nil, nil
    judge(status, "", { Programmed = true })
    failure, wait = failure or listenersFailure, wait or listenersWait
  end
end

local function judgePolicy()
  local current, accepting = {}, {}
  for _, ancestor in ipairs(status.ancestors) do
    local controller = ancestor.controllerName or ""
    if not outdated(ancestor) then
      current[controller] = true
      accepting[controller] = accepting[controller] or find(ancestor, "Accepted").status == "True" or nil
    end
  end
  for _, ancestor in ipairs(status.ancestors) do
    local controller = ancestor.controllerName or ""
    -- Every controller sees the policy, and one that does not know the target says that it is not found.
    local notFound = find(ancestor, "Accepted").reason == "TargetNotFound"
    local foreign = notFound and next(accepting) and not accepting[controller]
    local leftover = current[controller] and outdated(ancestor)
    if not (foreign or leftover) then
      judge(ancestor, named(ancestor.ancestorRef or {}) .. ": ", { Accepted = true })
    end
  end
end

if kind == "GatewayClass" then
  judge(status, "", { Accepted = true })
elseif kind == "Gateway" or kind == "ListenerSet" then
  judgeGateway()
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
  judgePolicy()
else
  return { status = "Healthy", defer = true }
end

return failure or wait or verdict("Healthy", "Accepted", "accepted")

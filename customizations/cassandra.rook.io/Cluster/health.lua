-- Reads the Cluster of Rook's Cassandra operator, which counts members by rack.

local reported = (obj.status or {}).racks or {}
local wanted, names = {}, {}
for name, rack in pairs(reported) do
  wanted[name] = rack.members or 0
end
for _, rack in ipairs(((obj.spec or {}).datacenter or {}).racks or {}) do
  wanted[rack.name or ""] = rack.members or 0
end
for name in pairs(wanted) do
  table.insert(names, name)
end
table.sort(names)

if next(reported) == nil then
  return { status = "Progressing", reason = "AwaitingStatus", message = "waiting for Rook to report on its racks" }
end
for _, name in ipairs(names) do
  local ready = (reported[name] or {}).readyMembers or 0
  if ready ~= wanted[name] then
    local message = "rack " .. name .. " has " .. ready .. " of " .. wanted[name] .. " members ready"
    return { status = "Progressing", reason = ready < wanted[name] and "MembersUnavailable" or "ScalingDown", message = message }
  end
end
return { status = "Healthy", reason = "Ready" }

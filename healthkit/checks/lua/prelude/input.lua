-- Builds the next `obj`.
local select = select

local input = {}
local obj
local open, depth -- the tables that are being filled, outermost first

function input.construct(build, ...)
  obj = build(...)
end

-- Items come in pairs: `key, value` sets a field, `key, nil` opens a table, `nil, nil` closes it.
-- A large object takes several calls.
function input.feed(first, ...)
  if first then
    obj = {}
    open, depth = { obj }, 1
  end
  local items, tables, level = { ... }, open, depth
  local current = tables[level]
  for index = 1, select("#", ...), 2 do
    local key, value = items[index], items[index + 1]
    if value ~= nil then
      current[key] = value
    elseif key then
      value, level = {}, level + 1
      current[key], tables[level] = value, value
      current = value
    else
      level = level - 1
      current = tables[level]
    end
  end
  depth = level
end

function input.take()
  local taken = obj
  obj, open = nil, nil
  return taken
end

return input

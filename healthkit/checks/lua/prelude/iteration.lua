-- `pairs` and `next` in an order that is the same on every run: numbers ascending, then strings. Strings come in the
-- order in which the script added them, or in ascending order in `obj`.
local reject = (...).values.reject
local type, next, error, rawget, rawset, sort = type, next, error, rawget, rawset, table.sort
local get_metatable, set_metatable, gmatch = debug.getmetatable, debug.setmetatable, string.gmatch

local RANK = { number = 1, string = 2, boolean = 3, table = 4, ["function"] = 5 }

-- `iteration.successors` has, for each table that `next` is walking in this run, the key after each key.
local iteration = {}

local function ascending(left, right)
  local kind, other = type(left), type(right)
  if kind ~= other then return RANK[kind] < RANK[other] end
  if kind == "string" or kind == "number" then return left < right end
  return left == false and right == true
end

-- Sets a field that `map` lacks. Its metatable has the constructor's keys in `written`, and later ones in `added`.
function iteration.add(map, key, value)
  rawset(map, key, value)
  if value == nil or type(key) ~= "string" then return end
  local proxy = get_metatable(map)
  local added = proxy.added
  if added then added[#added + 1] = key else proxy.added = { key } end
end

-- syntax.py rewrites a table constructor as `"keys"^{...}`, which calls this.
function iteration.remember_order(keys, map)
  if type(map) ~= "table" then error("attempt to perform arithmetic on a string value", 0) end
  return set_metatable(map, { __newindex = iteration.add, written = keys })
end

local function order_of(map)
  local proxy = get_metatable(map)
  if not (proxy and proxy.written) then return ascending end
  local added, places, count = proxy.added or {}, {}, 0
  local function place(key)
    count = count + 1
    places[key] = places[key] or count
  end
  for key in gmatch(proxy.written, "[^\n]+") do place(key) end
  for index = 1, #added do place(added[index]) end
  return function(left, right)
    local one, other = places[left] or 0, places[right] or 0
    if one ~= other then return one < other end
    return ascending(left, right)
  end
end

local function ordered_keys(map)
  local keys, count, in_order = {}, 0, true
  for key in next, map do
    count = count + 1
    keys[count] = key
    if key ~= count then in_order = false end
  end
  if not in_order then sort(keys, order_of(map)) end
  return keys
end

function iteration.next(map, key)
  if type(map) ~= "table" then reject(map, 1, "next", "table") end
  local successors = iteration.successors
  if key == nil then
    if successors then successors[map] = nil end
    local before = order_of(map)
    for candidate in next, map do
      if key == nil or before(candidate, key) then key = candidate end
    end
  else
    successors = successors or {}
    iteration.successors = successors
    local after = successors[map]
    if not after or after[key] == nil then
      after = {}
      local keys, before = ordered_keys(map), order_of(map)
      -- The key itself is gone if the script has just cleared it.
      for index = 1, #keys do
        if after[key] == nil and before(key, keys[index]) then after[key] = keys[index] end
      end
      for index = 1, #keys do after[keys[index]] = keys[index + 1] end
      successors[map] = after
    end
    repeat key = after[key] until key == nil or rawget(map, key) ~= nil
  end
  if key == nil then return nil end
  return key, rawget(map, key)
end

function iteration.pairs(map)
  if type(map) ~= "table" then reject(map, 1, "pairs", "table") end
  local keys, index = ordered_keys(map), 0
  return function()
    while true do
      index = index + 1
      local key = keys[index]
      if key == nil then return nil end
      local value = rawget(map, key)
      if value ~= nil then return key, value end
    end
  end, map, nil
end

return iteration

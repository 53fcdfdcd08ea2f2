-- `pairs` and `next` in an order that is the same on every run: numbers, then strings, each ascending.
local reject = (...).values.reject
local type, next, rawget, sort = type, next, rawget, table.sort

local RANK = { number = 1, string = 2, boolean = 3, table = 4, ["function"] = 5 }

-- `iteration.successors` has, for each table that `next` is walking in this run, the key after each key.
local iteration = {}

local function before(left, right)
  local kind, other = type(left), type(right)
  if kind ~= other then return RANK[kind] < RANK[other] end
  if kind == "string" or kind == "number" then return left < right end
  return left == false and right == true
end

local function ordered_keys(map)
  local keys, count, in_order = {}, 0, true
  for key in next, map do
    count = count + 1
    keys[count] = key
    if key ~= count then in_order = false end
  end
  if not in_order then sort(keys, before) end
  return keys
end

function iteration.next(map, key)
  if type(map) ~= "table" then reject(map, 1, "next", "table") end
  local successors = iteration.successors
  if key == nil then
    if successors then successors[map] = nil end
    for candidate in next, map do
      if key == nil or before(candidate, key) then key = candidate end
    end
  else
    successors = successors or {}
    iteration.successors = successors
    local after = successors[map]
    if not after or after[key] == nil then
      after = {}
      local keys = ordered_keys(map)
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

-- The `table` library. Loops that a script can make long run in Lua, where the guard sees them.
local values = (...).values
local reject, whole, text = values.reject, values.whole, values.text
local type, select, error, next, rawget, rawset, rawlen = type, select, error, next, rawget, rawset, rawlen
local concat, unpack, min, get_metatable = table.concat, table.unpack, math.min, debug.getmetatable

local MOST_RESULTS, SEARCHED, LONGEST_LIST = 8000, 32, 2 ^ 26
-- Go sorts this many by insertion, and scripts depend on the order of ties that it leaves.
local RUN = 12

local tables = {}

local function last_index(list, largest)
  for key in next, list do
    if type(key) == "number" and key > largest and key % 1 == 0 and key < LONGEST_LIST then largest = key end
  end
  return largest
end

-- In gopher-lua a list with holes ends at its last item. Long lists are not searched, to keep appending cheap.
local function length(list, name)
  if type(list) ~= "table" then reject(list, 1, name, "table") end
  local size = rawlen(list)
  return size < SEARCHED and last_index(list, size) or size
end

local function length_operator(operand)
  local kind = type(operand)
  if kind ~= "table" and kind ~= "string" then error("attempt to get length of a " .. kind .. " value", 0) end
  local proxy = get_metatable(operand)
  if kind == "string" or proxy and proxy.__len then return #operand end
  return length(operand)
end

function tables.getn(list)
  return length(list, "getn")
end

function tables.maxn(list)
  return last_index(list, length(list, "maxn"))
end

function tables.insert(list, ...)
  local size, count = length(list, "insert"), select("#", ...)
  if count == 0 then error("wrong number of arguments to insert", 0) end
  if count == 1 then
    rawset(list, size + 1, (...))
    return
  end
  local position, value = ...
  position = whole(position, 2, "insert")
  if position >= 1 then
    for index = size, position, -1 do rawset(list, index + 1, rawget(list, index)) end
  end
  rawset(list, position, value)
end

function tables.remove(list, position)
  local size = length(list, "remove")
  position = whole(position, 2, "remove", size)
  if size == 0 or position > size then return nil end
  if position < 1 then position = size end
  local removed = rawget(list, position)
  for index = position, size do rawset(list, index, rawget(list, index + 1)) end
  return removed
end

function tables.concat(list, separator, first, last)
  local size, parts = length(list, "concat"), {}
  first = whole(first, 3, "concat", 1)
  if first < 1 then first = 1 end
  for index = first, min(whole(last, 4, "concat", size), size) do
    local item = rawget(list, index)
    if type(item) == "number" then
      item = text(item)
    elseif type(item) ~= "string" then
      error("invalid value (" .. type(item) .. ") at index " .. index .. " in table for concat", 0)
    end
    parts[index - first + 1] = item
  end
  return concat(parts, separator == nil and "" or text(separator, 2, "concat"))
end

function tables.unpack(list, first, last)
  first, last = whole(first, 2, "unpack", 1), whole(last, 3, "unpack", length(list, "unpack"))
  if last < first then return end
  if last - first >= MOST_RESULTS or first < -2 ^ 30 or last > 2 ^ 30 then error("too many results to unpack", 0) end
  return unpack(list, first, last)
end

local function ascending(left, right)
  return left < right
end

local function sort_range(list, first, last, before)
  if last - first < RUN then
    for unsorted = first + 1, last do
      local index = unsorted
      while index > first and before(list[index], list[index - 1]) do
        list[index], list[index - 1] = list[index - 1], list[index]
        index = index - 1
      end
    end
    return
  end
  local middle = (first + last - (first + last) % 2) / 2
  sort_range(list, first, middle, before)
  sort_range(list, middle + 1, last, before)
  local lower, count = {}, middle - first + 1
  for index = 1, count do lower[index] = list[first + index - 1] end
  local left, right = 1, middle + 1
  for target = first, last do
    if left > count then return end
    if right <= last and before(list[right], lower[left]) then
      list[target], right = list[right], right + 1
    else
      list[target], left = lower[left], left + 1
    end
  end
end

-- Stable at any size. It also accepts a comparator that is not a strict order, such as `<=`.
function tables.sort(list, before)
  local size = length(list, "sort")
  if before ~= nil and type(before) ~= "function" then reject(before, 2, "sort", "function") end
  sort_range(list, 1, size, before or ascending)
end

return { library = tables, length = length_operator }

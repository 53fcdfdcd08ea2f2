-- find, match, gmatch and gsub, on a search that the guard can stop.
local modules = ...
local compile, search, search_plain = modules.matcher.compile, modules.matcher.search, modules.matcher.search_plain
local text, whole, reject = modules.values.text, modules.values.whole, modules.values.reject
local type, error, find, sub, byte, concat = type, error, string.find, string.sub, string.byte, table.concat

local patterns = {}

local function start(subject, init, name)
  if init == nil then return 1 end
  init = whole(init, 3, name)
  if init < 0 then init = #subject + init + 1 end
  return init < 1 and 1 or init > #subject and #subject + 1 or init
end

-- The captures of a search, or the whole match if the pattern has none.
local function captures(subject, first, last, ...)
  if not first then return nil end
  if ... then return ... end
  return sub(subject, first, last)
end

function patterns.find(subject, pattern, init, plain)
  subject, pattern = text(subject, 1, "find"), text(pattern, 2, "find")
  init = start(subject, init, "find")
  if plain or not find(pattern, "[%^$*+?.()[%%-]") then return search_plain(subject, pattern, init) end
  return search(subject, compile(pattern), init)
end

function patterns.match(subject, pattern, init)
  subject = text(subject, 1, "match")
  return captures(subject, search(subject, compile(text(pattern, 2, "match")), start(subject, init, "match")))
end

-- Each call gives what `search` gives for the next match.
local function matches(subject, program)
  local init = 1
  local function advance(first, last, ...)
    if not first or program.anchored then
      init = #subject + 2
    else
      init = last < first and first + 1 or last + 1
    end
    return first, last, ...
  end
  return function()
    if init <= #subject + 1 then return advance(search(subject, program, init)) end
  end
end

function patterns.gmatch(subject, pattern)
  subject = text(subject, 1, "gmatch")
  local next_match = matches(subject, compile(text(pattern, 2, "gmatch")))
  return function() return captures(subject, next_match()) end
end

local function expand(template, matched, ...)
  local parts, from, found = {}, 1, { ... }
  while true do
    local at = find(template, "%", from, true)
    if not at or at == #template then break end
    local index, piece = byte(template, at + 1) - byte("0"), sub(template, at, at + 1)
    if index >= 0 and index <= 9 then
      piece = index == 0 and matched or found[index] or error("invalid capture index", 0)
    elseif piece == "%%" then
      piece = "%"
    end
    parts[#parts + 1] = sub(template, from, at - 1) .. piece
    from = at + 2
  end
  return concat(parts) .. sub(template, from)
end

local function replacement(replacer, subject, first, last, ...)
  if not first then return nil end
  local kind, value = type(replacer), replacer
  if kind == "function" then
    value = replacer(captures(subject, first, last, ...))
  elseif kind == "table" then
    value = replacer[captures(subject, first, last, ...)]
  elseif find(replacer, "%", 1, true) then
    value = expand(replacer, sub(subject, first, last), captures(subject, first, last, ...))
  end
  if not value then return first, last, sub(subject, first, last) end
  kind = type(value)
  return first, last, (kind == "string" or kind == "number") and text(value) or ""
end

function patterns.gsub(subject, pattern, replacer, limit)
  subject = text(subject, 1, "gsub")
  local next_match = matches(subject, compile(text(pattern, 2, "gsub")))
  local kind = type(replacer)
  if kind == "number" then
    replacer = text(replacer)
  elseif kind ~= "string" and kind ~= "table" and kind ~= "function" then
    reject(replacer, 3, "gsub", "string, table or function")
  end
  limit = whole(limit, 4, "gsub", -1)
  local parts, count, from = {}, 0, 1
  while count ~= limit do
    local first, last, value = replacement(replacer, subject, next_match())
    if not first then break end
    count = count + 1
    parts[count] = sub(subject, from, first - 1) .. value
    from = last + 1
  end
  parts[count + 1] = sub(subject, from)
  return concat(parts), count
end

return patterns

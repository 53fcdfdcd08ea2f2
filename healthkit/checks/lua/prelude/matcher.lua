-- Finds a pattern in a string. Lua's own matcher cannot be interrupted, so it gets only the searches whose worst
-- case is short; the rest run here, where the guard sees them.
local check = (...).guard.check
local find, sub, byte, char = string.find, string.sub, string.byte, string.char
local error, setmetatable, unpack = error, setmetatable, table.unpack

local NATIVE_STEPS, UNWATCHED_STEPS = 2e7, 1e5
local MOST_CAPTURES, MOST_REPEATS, CACHED_BYTES = 32, 150, 1024
local NO_BYTE = "[^\0-\255]"
local QUANTIFIERS = { ["*"] = true, ["+"] = true, ["-"] = true, ["?"] = true }

local matcher = {}

-- A set of bytes that asks Lua's matcher about each on first use.
local Set = {
  __index = function(set, code)
    local member = find(char(code), set.class) ~= nil
    set[code] = member
    return member
  end,
}

local function new_set(class)
  return setmetatable({ class = "^" .. class .. "()" }, Set)
end

local function class_end(pattern, at)
  local first = sub(pattern, at, at)
  if first == "%" then
    return at + 1
  elseif first ~= "[" then
    return at
  end
  at = at + (sub(pattern, at + 1, at + 1) == "^" and 2 or 1)
  repeat
    if at > #pattern then error("malformed pattern (missing ']')", 0) end
    at = at + (sub(pattern, at, at) == "%" and 2 or 1)
  until sub(pattern, at, at) == "]"
  return at
end

-- The item that starts at `at`, and where the next starts. `open` lists the captures not yet closed.
local function parse_item(pattern, at, program, open)
  local first, pair = sub(pattern, at, at), sub(pattern, at, at + 1)
  if first == "(" then
    program.captures = program.captures + 1
    if program.captures > MOST_CAPTURES then error("too many captures", 0) end
    if pair == "()" then return { mark = "position", capture = program.captures }, at + 2 end
    open[#open + 1] = program.captures
    return { mark = "open", capture = program.captures }, at + 1
  elseif first == ")" then
    local capture = open[#open] or error("invalid pattern capture", 0)
    open[#open] = nil
    return { mark = "close", capture = capture }, at + 1
  elseif pair == "$" then
    return { finish = true }, at + 1
  elseif pair == "%b" then
    if at + 3 > #pattern then error("malformed pattern (missing arguments to '%b')", 0) end
    return { opener = byte(pattern, at + 2), closer = byte(pattern, at + 3) }, at + 4
  elseif pair == "%f" then
    if sub(pattern, at + 2, at + 2) ~= "[" then error("missing '[' after '%f' in pattern", 0) end
    local last = class_end(pattern, at + 2)
    return { frontier = new_set(sub(pattern, at + 2, last)) }, last + 1
  elseif find(pair, "^%%%d") then
    local capture = byte(pair, 2) - byte("0")
    local usable = capture >= 1 and capture <= program.captures
    for index = 1, #open do usable = usable and open[index] ~= capture end
    if not usable then error("invalid capture index", 0) end
    program.refers_back = true
    return { again = capture }, at + 2
  end
  local last = class_end(pattern, at)
  local class, quantifier = sub(pattern, at, last), sub(pattern, last + 1, last + 1)
  local item = { set = new_set(class), any = class == "." }
  if not item.any and find(class, "^%%?%W$") or find(class, "^%w$") then item.literal = byte(class, -1) end
  if not QUANTIFIERS[quantifier] then return item, last + 1 end
  item.quantifier = quantifier
  return item, last + 2
end

local function next_consumer(program, index)
  repeat index = index + 1 until not (program[index] and program[index].mark)
  return program[index]
end

-- Whether only one length of `item` lets `follower` match, as in `%d+:`.
local function ends_clearly(item, follower)
  if follower.finish then return true end
  if not follower.set or (follower.quantifier and follower.quantifier ~= "+") then return false end
  for code = follower.literal or 0, follower.literal or 255 do
    if item.set[code] and follower.set[code] then return false end
  end
  return true
end

-- A search of n bytes takes at most about weight * n ^ degree steps.
local function estimate(program, length)
  local degree, scans, repeats, weight = 0, 0, 0, length
  for index = 1, #program do
    local item = program[index]
    if item.quantifier == "?" then
      weight = weight * 2
    elseif item.quantifier then
      local follower = next_consumer(program, index)
      if follower and ends_clearly(item, follower) then
        scans = 1
      elseif follower then
        degree = degree + 1
      end
    elseif item.opener or item.again then
      scans = 1
    end
    if item.quantifier or item.mark then repeats = repeats + 1 end
  end
  if repeats > MOST_REPEATS then error("pattern too complex", 0) end
  -- If a pattern that starts with `.*` fails at the first position, it fails at every position.
  local first = next_consumer(program, 0)
  local absorbs = first and first.any and first.quantifier and first.quantifier ~= "?" and not program.refers_back
  program.one_start = program.anchored or absorbs
  if not program.one_start then degree = degree + 1 end
  program.degree, program.weight = degree + scans > 0 and degree + scans or 1, weight
  program.native = (absorbs and not program.anchored) and "^" .. program.pattern or program.pattern
end

local cache, cached = {}, 0

function matcher.compile(pattern)
  local program = cache[pattern]
  if program then return program end
  program = { pattern = pattern, captures = 0, anchored = sub(pattern, 1, 1) == "^" }
  local at, open = program.anchored and 2 or 1, {}
  while at <= #program.pattern do
    -- gopher-lua accepts a lone `%` at the end, as in "100%", and matches nothing with it.
    if at == #pattern and sub(pattern, at) == "%" then program.pattern = sub(pattern, 1, -2) .. NO_BYTE end
    local item
    item, at = parse_item(program.pattern, at, program, open)
    program[#program + 1] = item
  end
  if #open > 0 then error("unfinished capture", 0) end
  estimate(program, #pattern)
  if #pattern <= CACHED_BYTES then
    if cached + #pattern > CACHED_BYTES then cache, cached = {}, 0 end
    cached = cached + #pattern
    cache[pattern] = program
  end
  return program
end

local function balanced(subject, at, item)
  if byte(subject, at) ~= item.opener then return nil end
  local depth = 1
  for index = at + 1, #subject do
    local code = byte(subject, index)
    if code == item.closer then
      depth = depth - 1
      if depth == 0 then return index + 1 end
    elseif code == item.opener then
      depth = depth + 1
    end
  end
end

-- The position after a match of the items from `index` on, at `at`. Captures go in `starts` and `ends`.
local function match_at(subject, at, program, index, starts, ends)
  local size = #subject
  while at do
    local item = program[index]
    if not item then return at end
    index = index + 1
    local set, quantifier = item.set, item.quantifier
    if quantifier == "-" then
      while true do
        local after = match_at(subject, at, program, index, starts, ends)
        if after or at > size or not set[byte(subject, at)] then return after end
        at = at + 1
      end
    elseif quantifier then
      local reach, limit = at, (quantifier == "?" and at < size) and at or size
      if item.any then reach = limit + 1 end
      while reach <= limit and set[byte(subject, reach)] do reach = reach + 1 end
      for from = reach, quantifier == "+" and at + 1 or at, -1 do
        local after = match_at(subject, from, program, index, starts, ends)
        if after then return after end
      end
      return nil
    elseif set then
      at = at <= size and set[byte(subject, at)] and at + 1
    elseif item.mark == "close" then
      ends[item.capture] = at - 1
    elseif item.mark then
      starts[item.capture] = at
    elseif item.finish then
      at = at > size and at
    elseif item.opener then
      at = balanced(subject, at, item)
    elseif item.frontier then
      at = not item.frontier[at > 1 and byte(subject, at - 1) or 0] and item.frontier[byte(subject, at) or 0] and at
    else
      local text = ends[item.again] and sub(subject, starts[item.again], ends[item.again])
      at = text and sub(subject, at, at + #text - 1) == text and at + #text
    end
  end
end

function matcher.search_in_lua(subject, program, init)
  local starts, ends = {}, {}
  for at = init, program.one_start and init or #subject + 1 do
    local after = match_at(subject, at, program, 1, starts, ends)
    if after then
      local captures = {}
      for index = 1, program.captures do
        captures[index] = ends[index] and sub(subject, starts[index], ends[index]) or starts[index]
      end
      return at, after - 1, unpack(captures)
    end
  end
  return nil
end

-- Answers as string.find does. `init` is between 1 and the subject's length + 1.
function matcher.search(subject, program, init)
  local steps = program.weight * (#subject - init + 2) ^ program.degree
  if steps > NATIVE_STEPS then return matcher.search_in_lua(subject, program, init) end
  if steps > UNWATCHED_STEPS then check() end
  return find(subject, program.native, init)
end

local PREFIX = 16

function matcher.search_plain(subject, text, init)
  if #subject * #text <= NATIVE_STEPS then return find(subject, text, init, true) end
  local prefix = sub(text, 1, PREFIX)
  while true do
    check()
    local at = find(subject, prefix, init, true)
    if not at then return nil end
    if sub(subject, at, at + #text - 1) == text then return at, at + #text - 1 end
    init = at + 1
  end
end

return matcher

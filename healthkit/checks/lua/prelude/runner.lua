-- Compiles a script, builds its `obj`, runs it under the guard and reads its result.
-- Only strings, numbers and booleans go back to Python.
local modules = ...
local guard, clock, tostring = modules.guard, modules.clock, modules.values.tostring
local watch, new_globals, drop_globals = guard.watch, modules.globals.new, modules.globals.drop
local type, next, select, load, tonumber, rawget = type, next, select, load, tonumber, rawget
local create, resume, yield = coroutine.create, coroutine.resume, coroutine.yield
local setupvalue, get_metatable = debug.setupvalue, debug.getmetatable
local sub, lower, match, concat = string.sub, string.lower, string.match, table.concat

-- More than Python keeps of a message, even in characters of four bytes.
local LONGEST_TEXT = 70000
local FIELDS = { status = true, message = true, reason = true, terminal = true, blocking = true, defer = true,
  hint = true, link = true, severity = true }

local runner = {}

local function clipped(value)
  local kind = type(value)
  if kind == "string" then return #value > LONGEST_TEXT and sub(value, 1, LONGEST_TEXT) or value end
  return (kind == "number" or kind == "boolean") and tostring(value) or ""
end

-- An error's text without its position, and the script's line if the position is one.
local function located(problem)
  problem = clipped(problem)
  local line, cause = match(problem, "^<string>:(%d%d?%d?%d?%d?%d?%d?): (.*)")
  return cause or match(problem, "^sandbox:%d+: (.*)") or problem, tonumber(line)
end

-- Returns the function; or nil, the cause and the line.
function runner.compile(code)
  local script, problem = load(code, guard.SCRIPT, "t", nil)
  if script then return script, "", nil end
  local cause, line = located(problem)
  -- A stray `goto` or `break` is noticed only where its function ends.
  return nil, cause, tonumber(match(cause, "> at line (%d+)")) or line
end

local obj -- for the next run
local open, depth -- the tables of `obj` that are being filled, outermost first

-- Items come in pairs: `key, value` sets a field, `key, nil` opens a table, `nil, nil` closes it.
-- A large object takes several calls.
function runner.feed(first, ...)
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

-- Keys match in any case. Among several spellings the one that sorts last wins, as in Argo CD.
local function fold_keys(result)
  local fields, spellings = {}, {}
  for key, value in next, result do
    if type(key) == "string" and #key <= #"allowStale" then
      local name = lower(key)
      if key > (spellings[name] or "") then fields[name], spellings[name] = value, key end
    end
  end
  return fields
end

-- Anything but a string is named by its type, as in <table>.
local function spelled(value)
  if value == nil then return nil end
  return type(value) == "string" and clipped(value) or "<" .. type(value) .. ">"
end

-- A table or a function cannot leave Lua. A number stands in for it, since that fits no key either.
local function scalar(value)
  if not value or value == true then return value end
  return type(value) == "string" and clipped(value) or 0
end

-- A message or a reason may also be a number, or true.
local function words(value)
  return (value == true or type(value) == "number") and tostring(value) or scalar(value)
end

local is_traced, unknown_keys

local function note_unknown_keys(result)
  local keys = {}
  for key in next, result do
    local name = type(key) == "string" and sub(key, 1, 80) or "[" .. (tonumber(key) or type(key)) .. "]"
    if not FIELDS[lower(name)] and lower(name) ~= "allowstale" and #keys < 20 then keys[#keys + 1] = name end
  end
  unknown_keys = concat(keys, "\n")
end

local function read(...)
  local result = select(-1, nil, ...)
  if result == nil then return "nothing", "", nil end
  if type(result) ~= "table" then return "invalid", type(result), nil end
  local fields, empty, usual = result, true, true
  for key in next, result do
    empty, usual = false, usual and (key == "status" or key == "message" or key == "reason")
    if not FIELDS[key] then fields = nil end
  end
  if empty then return "nothing", "", nil end
  -- Folding only when a key needs it saves 10% of the evaluation of a Certificate.
  local proxy = get_metatable(result)
  if not fields or proxy and proxy.__index then
    if is_traced then note_unknown_keys(result) end
    fields = fold_keys(result)
  end
  local status, message, reason = spelled(fields.status), words(fields.message), words(fields.reason)
  -- Leaving out the other keys saves a tenth as well.
  if usual then return "result", status, message, reason end
  return "result", status, message, reason, scalar(fields.hint), scalar(fields.link), scalar(fields.severity),
    scalar(fields.terminal), scalar(fields.blocking), scalar(fields.defer), scalar(fields.allowstale)
end

local function serve(script)
  while true do script = yield(read(script())) end
end

local function describe(problem)
  if type(problem) == "table" then problem = rawget(problem, "message") or "raised a table as an error" end
  local cause, line = located(problem)
  return cause ~= "" and cause or "raised an error without a message", line
end

-- Scripts run in their own coroutine. So the hook counts only their instructions, and after an error the stack is
-- still there to give the line.
local worker, failure, failed_worker

-- Returns one of "error", "not quick", "time", "deadline", "memory" and "stack", a detail and the line.
-- Python calls it after lifting the memory cap, because the script may have used up all the memory.
function runner.explain_failure()
  local thread, problem = failed_worker, failure
  failed_worker, failure = nil, nil
  local limit, line = guard.exceeded(problem)
  if limit then return limit, "", line or guard.line(thread) end
  local cause
  cause, line = describe(problem)
  return "error", cause, line or guard.line(thread)
end

local function finish(script, ok, first, ...)
  if ok and first == "call" then return first, ... end
  setupvalue(script, 1, nil)
  drop_globals()
  if ok then return first, ... end
  failed_worker, worker, failure = worker, nil, first
  return nil
end

-- Runs a script on the input that was built last. `seconds` is nil for a quick run.
-- Returns "result" and the value of each key; or "nothing" or "invalid", a detail and no line; or nil on a failure.
-- After "call", a name and its arguments, the script is suspended until `reply` or `abandon`.
function runner.run(script, now, seconds, ends_at, traces)
  worker, failed_worker, is_traced = worker or create(serve), nil, traces
  clock.now = now
  local environment = new_globals(obj)
  setupvalue(script, 1, environment)
  obj, open = nil, nil
  watch(worker, seconds, ends_at)
  if traces then
    environment.print, unknown_keys = modules.healthkit.print, ""
    guard.follow_lines(worker)
  end
  return finish(script, resume(worker, script))
end

-- The call's answer is the field `value` of the input that was built last. It returns what `run` does.
function runner.reply(script, seconds_outside)
  local value = obj.value
  obj, open = nil, nil
  guard.resume(seconds_outside)
  return finish(script, resume(worker, value))
end

-- Ends a suspended script, and returns the line that it had reached.
function runner.abandon(script)
  local line = worker and guard.line(worker)
  finish(script, true)
  worker, obj, open = nil, nil, nil
  return line or is_traced and guard.last_line or nil
end

-- After a traced run: the last line that ran, and the unknown keys of the result, one to a line.
function runner.traced()
  return guard.last_line, unknown_keys
end

return runner

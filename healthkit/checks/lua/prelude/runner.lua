-- Compiles a script, runs it under the guard and reads its result. Only strings, numbers and booleans go to Python.
local modules = ...
local guard, globals, clock, tostring = modules.guard, modules.globals, modules.clock, modules.values.tostring
local type, next, select, load, tonumber, rawget = type, next, select, load, tonumber, rawget
local create, resume, setupvalue = coroutine.create, coroutine.resume, debug.setupvalue
local sub, lower, match = string.sub, string.lower, string.match

-- More than Python keeps of a message, even in characters of four bytes.
local LONGEST_TEXT = 70000
local FIELDS = { status = true, message = true, reason = true, terminal = true, blocking = true, defer = true }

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
  return nil, cause, line or tonumber(match(cause, "at line (%d+)") or match(cause, "on line (%d+)"))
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
  return fields, fields.allowstale
end

local function read(...)
  local count = select("#", ...)
  local result = nil
  if count > 0 then result = select(count, ...) end
  if result == nil then return "nothing", "", nil end
  if type(result) ~= "table" then return "invalid", type(result), nil end
  if next(result) == nil then return "nothing", "", nil end
  local fields, allow_stale = result, rawget(result, "allowStale")
  for key in next, result do
    if not FIELDS[key] and key ~= "allowStale" then fields = nil end
  end
  if not fields or debug.getmetatable(result) then fields, allow_stale = fold_keys(result) end
  local status = fields.status
  if status ~= nil then status = type(status) == "string" and clipped(status) or "<" .. type(status) .. ">" end
  return "verdict", status, clipped(fields.message or ""), clipped(fields.reason or ""), fields.terminal == true,
    fields.blocking ~= false, allow_stale == true, fields.defer == true
end

local function judge(script)
  return read(script())
end

local function describe(problem)
  if type(problem) == "table" then problem = rawget(problem, "message") or "raised a table as an error" end
  local cause, line = located(problem)
  return cause ~= "" and cause or "raised an error without a message", line
end

local failed_thread, failure

-- Returns one of "error", "time", "memory" and "stack", a detail and the line. It is a call of its own because it
-- needs memory, which the script may have used up.
function runner.explain_failure()
  local thread, problem = failed_thread, failure
  failed_thread, failure = nil, nil
  local limit, line = guard.exceeded(problem)
  if limit then return limit, "", line or guard.line(thread) end
  local cause
  cause, line = describe(problem)
  return "error", cause, line or guard.line(thread)
end

local function finish(script, thread, ok, ...)
  setupvalue(script, 1, nil)
  globals.reset()
  if ok then return ... end
  failed_thread, failure = thread, ...
  return nil
end

-- Returns "verdict", status, message, reason, terminal, blocking, allowStale, defer;
-- or "nothing" or "invalid", a detail and no line; or nil if the script failed.
function runner.run(script, obj, now, seconds)
  -- In a thread of its own the hook watches the script alone, and the stack outlives an error.
  local thread = create(judge)
  clock.now = now
  setupvalue(script, 1, globals.new(obj))
  guard.watch(thread, seconds)
  return finish(script, thread, resume(thread, script))
end

return runner

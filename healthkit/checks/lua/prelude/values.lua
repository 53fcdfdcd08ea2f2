-- Checks arguments, and converts between numbers and text as gopher-lua does.
local type, error, rawget, tonumber, tostring = type, error, rawget, tonumber, tostring
local format, find, getmetatable = string.format, string.find, debug.getmetatable
local floor, ceil, huge = math.floor, math.ceil, math.huge

local values = {}

local function number_text(number)
  if number % 1 == 0 and number > -2 ^ 63 and number < 2 ^ 63 then
    return format("%.0f", number == 0 and 0 or number)
  end
  if number ~= number then return "NaN" end
  if number == huge or number == -huge then return number > 0 and "+Inf" or "-Inf" end
  for digits = 15, 16 do
    local text = format("%." .. digits .. "g", number)
    if tonumber(text) == number then return text end
  end
  return format("%.17g", number)
end

function values.tostring(value)
  local kind = type(value)
  if kind == "string" then return value end
  if kind == "number" then return number_text(value) end
  if kind == "table" then
    local proxy = getmetatable(value)
    local convert = proxy and proxy.original and rawget(proxy.original, "__tostring")
    if convert then return convert(value) end
  elseif kind ~= "function" then
    return tostring(value)
  end
  -- An address would differ from run to run.
  return kind .. ": 0x0"
end

function values.tonumber(value, base)
  local kind = type(value)
  if kind == "number" then return value end
  if kind ~= "string" or #value > 1000 then return nil end
  if find(value, ".", 1, true) then return tonumber(value) end
  -- `tonumber(text:gsub(...))` passes the number of replacements as the base, and Go reads 0 as no base.
  if base and base ~= 0 then return base >= 2 and base <= 36 and tonumber(value, base) or nil end
  -- Without a decimal point gopher-lua reads only whole numbers, so "1e3" gives nil.
  if find(value, "^%s*[-+]?%d+%s*$") or find(value, "^%s*0[xX]%x+%s*$") then return tonumber(value) end
  return nil
end

function values.reject(value, position, name, wanted)
  error(format("bad argument #%d to %s (%s expected, got %s)", position, name, wanted, type(value)), 0)
end

function values.text(value, position, name)
  if type(value) == "string" then return value end
  if type(value) == "number" then return number_text(value) end
  values.reject(value, position, name, "string")
end

function values.whole(value, position, name, default)
  if value == nil and default then return default end
  local number = tonumber(value) or values.reject(value, position, name, "number")
  if number ~= number then return 0 end
  return number < 0 and ceil(number) or floor(number)
end

return values

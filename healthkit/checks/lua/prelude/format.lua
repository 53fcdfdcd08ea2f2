-- string.format. gopher-lua hands it to Go, which never fails on a wrong or missing argument; so neither does this.
local values = (...).values
local tostring, whole, text = values.tostring, values.whole, values.text
local type, select, tonumber, error, concat = type, select, tonumber, error, table.concat
local format, find, match, gsub, sub = string.format, string.find, string.match, string.gsub, string.sub
local rep, byte, char = string.rep, string.byte, string.char

local WIDEST = 1e6
local WHOLE = { d = true, i = true, x = true, X = true, o = true, c = true }
local FRACTIONAL = { e = true, E = true, f = true, F = true, g = true, G = true }
local ESCAPES = { ['"'] = '\\"', ["\\"] = "\\\\", ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }

local function escape(character)
  return ESCAPES[character] or format("\\x%02x", byte(character))
end

local function hexadecimal(character)
  return format("%02x", byte(character))
end

local function as_whole(number, verb, precision)
  if verb == "c" then return char(number % 256) end
  local size = number < 0 and -number or number
  local digits = (verb == "d" or verb == "i" or size >= 2 ^ 63) and tostring(size) or format("%" .. verb, size)
  return (number < 0 and "-" or "") .. rep("0", (precision or 0) - #digits) .. digits
end

local function as_fraction(number, verb, precision)
  if number - number ~= 0 or (not precision and (verb == "g" or verb == "G")) then return tostring(number) end
  precision = precision or 6
  return format("%." .. (precision < 99 and precision or 99) .. (verb == "F" and "f" or verb), number)
end

-- The value's text, and whether it is a number's.
local function convert(value, verb, precision)
  if verb == "x" and type(value) == "string" then return (gsub(value, ".", hexadecimal)) end
  local number = (WHOLE[verb] or FRACTIONAL[verb]) and tonumber(value)
  if number and WHOLE[verb] and number - number == 0 then return as_whole(whole(number), verb, precision), true end
  if number then return as_fraction(number, FRACTIONAL[verb] and verb or "g", precision), true end
  local shown = text(tostring(value), 2, "format")
  if precision and (verb == "s" or verb == "q" or verb == "v") then shown = sub(shown, 1, precision) end
  if verb == "q" then return '"' .. gsub(shown, '[%c"\\]', escape) .. '"' end
  return shown
end

local function pad(shown, flags, width, numeric)
  if numeric and byte(shown) ~= byte("-") then shown = (match(flags, "%+") or match(flags, " ") or "") .. shown end
  local missing = width - #shown
  if missing <= 0 then return shown end
  if find(flags, "-", 1, true) then return shown .. rep(" ", missing) end
  if not find(flags, "0", 1, true) then return rep(" ", missing) .. shown end
  local sign = numeric and match(shown, "^[-+ ]") or ""
  return sign .. rep("0", missing) .. sub(shown, #sign + 1)
end

local function bounded(digits)
  local number = tonumber(digits) or 0
  if number > WIDEST then error("invalid format (width or precision too long)", 0) end
  return number
end

return function(template, ...)
  template = text(template, 1, "format")
  local arguments, given, used, parts, count, from = { ... }, select("#", ...), 0, {}, 0, 1
  while true do
    local at = find(template, "%", from, true)
    if not at then break end
    local _, last, flags, width, dot, precision, verb = find(template, "^([-+ #0]*)(%d*)(%.?)(%d*)(.?)", at + 1)
    local shown, numeric
    if verb == "%" then
      shown = "%"
    elseif verb == "" then
      shown = "%!(NOVERB)"
    elseif used == given then
      shown = "%!" .. verb .. "(MISSING)"
    else
      used = used + 1
      shown, numeric = convert(arguments[used], verb, dot ~= "" and bounded(precision) or nil)
      if last > at + 1 then shown = pad(shown, flags, bounded(width), numeric) end
    end
    parts[count + 1], parts[count + 2], count, from = sub(template, from, at - 1), shown, count + 2, last + 1
  end
  parts[count + 1] = sub(template, from)
  return concat(parts)
end

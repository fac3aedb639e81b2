-- Usage: lua mix.lua ROUNDS
-- Everyday scripting, spread over the interpreter, the compiler, the libraries and the collector.
local seed = 42
local function random(n)
  seed = (seed * 16807) % 2147483647
  return seed % n + 1
end

local syllables = {"ka", "lo", "mi", "ren", "tu", "vas", "po", "e", "shi", "dor", "an", "qu"}
local function word()
  local parts = {}
  for i = 1, random(3) do parts[i] = syllables[random(#syllables)] end
  return table.concat(parts)
end

local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do keys[#keys + 1] = key end
  table.sort(keys)
  return keys
end

local function word_report()
  local words, counts, lines = {}, {}, {}
  for i = 1, 60 do words[i] = word() .. (i % 9 == 0 and "." or "") end
  local text = table.concat(words, " "):gsub("%. (%l)", function(first) return ". " .. first:upper() end)
  for found in text:lower():gmatch("%a+") do counts[found] = (counts[found] or 0) + 1 end
  for i, key in ipairs(sorted_keys(counts)) do lines[i] = ("%-10s%3d %s"):format(key, counts[key], ("*"):rep(counts[key])) end
  return table.concat(lines, "\n")
end

local function serialise(value)
  if type(value) == "string" then return ("%q"):format(value) end
  if type(value) ~= "table" then return tostring(value) end
  local fields = {}
  for i, key in ipairs(sorted_keys(value)) do fields[i] = "[" .. serialise(key) .. "]=" .. serialise(value[key]) end
  return "{" .. table.concat(fields, ",") .. "}"
end

local function reload_settings()
  local settings = {}
  for _ = 1, 5 do settings[word()] = {port = random(65535), on = random(2) == 1, tags = {word(), word()}} end
  local source = "local s = " .. serialise(settings) .. [[
    for name, entry in pairs(s) do
      if entry.on and #name > 3 then entry.port = entry.port % 1000 + 1 else entry.tags[3] = name:reverse() end
    end
    return s]]
  return serialise(assert(load(source))())
end

local Vector = {}
Vector.__index = Vector
local function vector(x, y) return setmetatable({x = x, y = y}, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y) end
function Vector.__mul(a, k) return vector(a.x * k, a.y * k) end
function Vector:length() return math.sqrt(self.x * self.x + self.y * self.y) end

local function orbit()
  local position, velocity = vector(1 + random(10) / 10, 0), vector(0, 0.8)
  for _ = 1, 25 do
    velocity = velocity + position * (-0.05 / position:length() ^ 3)
    position = position + velocity * 0.05
  end
  return ("%.4f %.4f"):format(position:length(), math.atan2(position.y, position.x))
end

local function maze()
  local side, distance, queue, head = 8, {[0] = 0}, {0}, 1
  while queue[head] do
    local cell = queue[head]
    head = head + 1
    for _, step in ipairs{-side, -1, 1, side} do
      local neighbour = cell + step
      if neighbour >= 0 and neighbour < side * side and not distance[neighbour] and random(5) > 1 then
        distance[neighbour] = distance[cell] + 1
        table.insert(queue, neighbour)
      end
    end
  end
  table.sort(queue, function(a, b) return distance[a] * 100 + a > distance[b] * 100 + b end)
  return table.concat(queue, " ")
end

local function checked_stream()
  local crc, refused = 0xffffffff, 0
  local function check(item) return #item < 7 and item or error({reason = "too long"}) end
  for item in coroutine.wrap(function() for _ = 1, 12 do coroutine.yield(word()) end end) do
    if pcall(check, item) then
      crc = bit32.bxor(crc, item:byte(-1))
      for _ = 1, 8 do crc = bit32.bxor(bit32.rshift(crc, 1), bit32.btest(crc, 1) and 0xedb88320 or 0) end
    else
      refused = refused + 1
    end
  end
  return crc .. "/" .. refused
end

local digest = 0
for _ = 1, tonumber(arg[1]) do
  for _, task in ipairs{word_report, reload_settings, orbit, maze, checked_stream} do
    local result = task()
    for i = 1, #result, 7 do digest = (digest * 31 + result:byte(i)) % 1000000007 end
  end
end
print(digest)

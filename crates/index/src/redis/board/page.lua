local count, start = tonumber(ARGV[1]), ARGV[2]
if not intact or version == '0' then return false end

-- Lua's own comparison follows the server's locale.
local function is_before(a, b)
  for at = 1, math.min(#a, #b) do
    local x, y = a:byte(at), b:byte(at)
    if x ~= y then return x < y end
  end
  return #a < #b
end

local first = 0
if start == 'around' then
  local member = redis.call('HGET', ids, ARGV[3])
  local place = member and redis.call('ZRANK', zset, member)
  first = place and math.max(0, math.min(place - math.floor(count / 2), size - count)) or size
elseif start == 'after' then
  -- Redis ranks only what it holds, so this searches the members with the same score.
  local score, bound = ARGV[3], ARGV[4]
  local last = redis.call('ZCOUNT', zset, '-inf', score)
  first = redis.call('ZCOUNT', zset, '-inf', '(' .. score)
  while first < last do
    local middle = math.floor((first + last) / 2)
    if is_before(redis.call('ZRANGE', zset, middle, middle)[1], bound) then
      first = middle + 1
    else
      last = middle
    end
  end
end
local members = count > 0 and redis.call('ZRANGE', zset, first, first + count - 1) or {}
-- One string is much cheaper to send and to parse than many. UTF-8 never holds this byte.
return { size, first, table.concat(members, '\255') }

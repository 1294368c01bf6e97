-- Every script of a board starts with this.
local zset, stamp, ids, expiries = KEYS[1], KEYS[2], KEYS[3], KEYS[4]

local build, version, size, expiring =
  string.match(redis.call('GET', stamp) or '', '^(%d+) (%d+) (%d+) (%d+)$')
size = tonumber(size)
-- Redis may evict any of the keys by itself.
local intact = build
  and redis.call('ZCARD', zset) == size
  and redis.call('HLEN', ids) == size
  and (expiring == '0' or redis.call('ZCARD', expiries) == tonumber(expiring))

local function live_for(milliseconds)
  for _, key in ipairs(KEYS) do redis.call('PEXPIRE', key, milliseconds) end
end


-- Every script starts with this. All take the same first keys and arguments.
local stamps, zset = KEYS[1], KEYS[2]
local field, life = ARGV[1], ARGV[2]

local stamp = redis.call('HGET', stamps, field) or ''
local build, version, as_of, size = string.match(stamp, '^(%d+) (%d+) (%d+) (%d+)$')
local intact = build and redis.call('ZCARD', zset) == tonumber(size)

local function set_stamp(new_build, new_version, new_as_of)
  local parts = { new_build, new_version, new_as_of, redis.call('ZCARD', zset) }
  redis.call('HSET', stamps, field, table.concat(parts, ' '))
end

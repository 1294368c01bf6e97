local unfinished = KEYS[3]
local new_build, new_version, new_as_of, new_size = ARGV[3], ARGV[4], ARGV[5], tonumber(ARGV[6])

-- A flush or an eviction during the build leaves it short.
if redis.call('ZCARD', unfinished) ~= new_size or (intact and as_of > new_as_of) then
  redis.call('UNLINK', unfinished)
  return 0
end

-- A rebuild is not a read, so it does not lengthen the index's life.
local life_left = redis.call('PTTL', zset)
-- RENAME would free the old members while every other client waits.
redis.call('UNLINK', zset)
if new_size > 0 then
  redis.call('RENAME', unfinished, zset)
  redis.call('PEXPIRE', zset, intact and life_left > 0 and life_left or life)
end
set_stamp(new_build, new_version, new_as_of)
redis.call('PEXPIRE', stamps, life)
return 1

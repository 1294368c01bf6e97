local same_build, from, to, removals = ARGV[3], ARGV[4], ARGV[5], tonumber(ARGV[6])
if not intact or build ~= same_build then return 0 end
if tonumber(version) < tonumber(from) or tonumber(version) >= tonumber(to) then return 0 end

-- In parts, because unpack fails at 8,000 values.
local function call_with_arguments(command, first, last)
  for start = first, last, 4000 do
    redis.call(command, zset, unpack(ARGV, start, math.min(start + 3999, last)))
  end
end
-- If this stops halfway, the stamp still asks for the same changes, and they are safe to repeat.
call_with_arguments('ZADD', 7 + removals, #ARGV)
call_with_arguments('ZREM', 7, 6 + removals)
set_stamp(build, to, as_of)
if redis.call('PTTL', zset) == -1 then redis.call('PEXPIRE', zset, life) end
return 1

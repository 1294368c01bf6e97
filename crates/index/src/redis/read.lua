local from, count = tonumber(ARGV[3]), tonumber(ARGV[4])
if not intact then return false end
redis.call('PEXPIRE', stamps, life)
redis.call('PEXPIRE', zset, life)
return { stamp, count > 0 and redis.call('ZRANGE', zset, from, from + count - 1) or {} }

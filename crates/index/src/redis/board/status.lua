local life = ARGV[1]
if not intact then return false end
if life ~= '0' and version ~= '0' then live_for(life) end
return { build, version, size, redis.call('ZRANGE', expiries, 0, 0, 'WITHSCORES')[2] or false }

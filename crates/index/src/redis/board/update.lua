local same_build, from, to, life, as_of = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
local last_removal = 6 + tonumber(ARGV[6])
if not intact or build ~= same_build or version ~= from then return 0 end

-- A catch-up is not a read, so it does not lengthen the index's life.
if version ~= '0' then life = redis.call('PTTL', stamp) end

local function remove(id)
  local member = redis.call('HGET', ids, id)
  if not member then return end
  redis.call('ZREM', zset, member)
  redis.call('HDEL', ids, id)
  if expiring ~= '0' then redis.call('ZREM', expiries, id) end
end

for at = 7, last_removal do remove(ARGV[at]) end
for at = last_removal + 1, #ARGV, 4 do
  local id, score, member, expiry = ARGV[at], ARGV[at + 1], ARGV[at + 2], ARGV[at + 3]
  -- A build names each member once.
  if version ~= '0' then remove(id) end
  redis.call('ZADD', zset, score, member)
  redis.call('HSET', ids, id, member)
  if expiry ~= '' then
    redis.call('ZADD', expiries, expiry, id)
    expiring = 'some'
  end
end
for _, id in ipairs(redis.call('ZRANGE', expiries, '-inf', as_of, 'BYSCORE', 'LIMIT', 0, 1000)) do
  remove(id)
end

local parts = { build, to, redis.call('ZCARD', zset), redis.call('ZCARD', expiries) }
redis.call('SET', stamp, table.concat(parts, ' '))
live_for(life)
return 1

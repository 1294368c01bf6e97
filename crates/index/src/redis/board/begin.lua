local new_build, lease = ARGV[1], ARGV[2]
if intact then return 0 end
redis.call('UNLINK', zset, ids, expiries)
redis.call('SET', stamp, new_build .. ' 0 0 0', 'PX', lease)
return 1

if build == ARGV[3] then
  redis.call('HDEL', stamps, field)
  redis.call('UNLINK', zset)
end

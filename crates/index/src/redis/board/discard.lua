if build == ARGV[1] then redis.call('UNLINK', unpack(KEYS)) end

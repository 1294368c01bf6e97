# Values for a second data centre, which only serves pages. In its Secret, `database-url` leads to
# the primary, `replica-url` to this site's standby, and `redis-url` to this site's Redis.
roles:
  rescore: null
  resort: null
  boards: null
  admin: null

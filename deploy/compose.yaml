# One host, with a process for each role. docs/deploy.md says how to make .env and secrets/.
name: upthread

x-environment: &environment
  UPTHREAD_DATABASE_URL: postgres://upthread:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/upthread
  UPTHREAD_REDIS_URL: redis://:${VALKEY_PASSWORD:?set it in deploy/.env}@valkey:6379
  # If an older .env lacks it, make-secrets adds it.
  UPTHREAD_HASH_SECRET: ${HASH_SECRET:-}
  UPTHREAD_KEYS: /run/secrets/upthread/keys.toml

# The folder and not the file, whose mount would miss an editor's rename.
x-keys: &keys ./secrets/upthread:/run/secrets/upthread:ro

x-role: &role
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  volumes: [*keys]
  depends_on:
    postgres: { condition: service_healthy }
    valkey: { condition: service_started }
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Calls get ten seconds to finish, and then jobs get ten.
  stop_grace_period: 30s
  restart: unless-stopped

services:
  rerank:
    <<: *role
    environment: { <<: *environment, UPTHREAD_ROLES: rerank }
    ports: ["127.0.0.1:7700:7700"]

  rescore:
    <<: *role
    environment: { <<: *environment, UPTHREAD_ROLES: rescore }
    ports: ["127.0.0.1:7701:7700"]

  resort:
    <<: *role
    environment: { <<: *environment, UPTHREAD_ROLES: resort }
    ports: ["127.0.0.1:7702:7700"]

  boards:
    <<: *role
    environment: { <<: *environment, UPTHREAD_ROLES: boards }
    ports: ["127.0.0.1:7704:7700"]

  # The console calls all these roles on one port.
  admin:
    <<: *role
    environment:
      <<: *environment
      UPTHREAD_ROLES: admin,rerank,rescore,boards
      UPTHREAD_FORMULAS: /formulas
    ports: ["127.0.0.1:7703:7700"]
    volumes:
      - *keys
      - ${FORMULAS:-../formulas}:/formulas:ro

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: upthread
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256mb
    healthcheck:
      # Over TCP, because the first start runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=upthread]
      interval: 2s
      retries: 30
    restart: unless-stopped

  # The indexes are disposable, so nothing is saved and any key may be evicted.
  valkey:
    image: valkey/valkey:8
    command:
      - valkey-server
      - --requirepass
      - ${VALKEY_PASSWORD}
      - --save
      - ""
      - --maxmemory
      - 1gb
      - --maxmemory-policy
      - allkeys-lru
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [monitoring]
    volumes:
      - ./monitoring:/etc/prometheus:ro
      - ./secrets/prometheus:/run/secrets/prometheus:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

volumes:
  postgres:
  prometheus:

# Needs three secrets in .env: see docs/server.md.
# For more workers: docker compose up -d --scale worker=4

name: cams

x-cams: &cams
  build: .
  init: true
  restart: unless-stopped
  volumes:
    - blobs:/blobs
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-settings: &settings
  CAMS_DATABASE_URL: postgresql://cams:${POSTGRES_PASSWORD:?Set it in .env}@postgres:5432/cams
  CAMS_BROKER_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis:6379/0
  CAMS_STORAGE_URL: ${CAMS_STORAGE_URL:-/blobs}
  # A name without a value is passed on if it is set.
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_ENDPOINT:
  AWS_REGION:
  CAMS_ATTEMPTS:
  CAMS_LEASE_SECONDS:
  CAMS_LOG_LEVEL:
  CAMS_QUOTA_JOB_SECONDS:
  CAMS_QUOTA_QUEUED_JOBS:
  CAMS_QUOTA_REQUESTS_PER_MINUTE:
  CAMS_QUOTA_STORAGE_BYTES:

x-often: &often
  interval: 10s
  timeout: 10s
  retries: 3
  start_period: 60s

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: cams
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
      POSTGRES_DB: cams
    command: [postgres, -c, max_connections=300]
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      <<: *often
      test: [CMD, pg_isready, -h, 127.0.0.1, -p, "5432", -U, cams]

  redis:
    image: redis:7
    restart: unless-stopped
    # Messages only wake workers, so nothing is saved.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Set it in .env}
    healthcheck:
      <<: *often
      test: [CMD-SHELL, redis-cli -p 6379 ping | grep -q PONG]

  migrate:
    <<: *cams
    restart: "no"
    command: [cams, migrate]
    environment: *settings
    depends_on:
      postgres: { condition: service_healthy }

  api:
    <<: *cams
    command: [cams, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *settings
      CAMS_ADMIN_TOKEN: ${CAMS_ADMIN_TOKEN:?Set it in .env}
      CAMS_CORS_ORIGINS:
      CAMS_METRICS_TOKEN:
      CAMS_ROOT_PATH:
      CAMS_WEBHOOK_HOSTS:
      CAMS_WEBHOOK_RETRY_SECONDS:
      CAMS_WORKER_MEMORY_BYTES:
    ports:
      - ${CAMS_LISTEN:-127.0.0.1:8000}:8000
    stop_grace_period: 30s
    healthcheck:
      <<: *often
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')

  worker:
    <<: *cams
    command: [cams, worker, --concurrency, "${CAMS_WORKER_CONCURRENCY:-1}"]
    environment: *settings
    stop_grace_period: 5m
    healthcheck:
      <<: *often
      test: [CMD-SHELL, find "$$CAMS_DATA_DIR/worker-alive" -mmin -1 | grep -q .]

volumes:
  blobs:
  database:

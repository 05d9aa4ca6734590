# docs/deploying.md says how to start this. Secrets come from .env, and none has a default.

x-site: &site
  build: {context: ., target: site}
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [database, jobs]
  volumes: ["site:/data"]

x-site-environment: &site-environment
  DATABASE_URL: postgresql://pirboard:${POSTGRES_PASSWORD:?put a secret in .env}@postgres:5432/pirboard
  BROKER_URL: &broker redis://:${REDIS_PASSWORD:?put a secret in .env}@redis:6379/0
  PIRBOARD_HOSTS: web
  PIRBOARD_URL: ${PIRBOARD_URL:-}
  PIRBOARD_PROXIES: ${PIRBOARD_PROXIES:-}
  PIRBOARD_PUBLIC: ${PIRBOARD_PUBLIC:-false}
  PIRBOARD_LEASE_SECONDS: ${PIRBOARD_LEASE_SECONDS:-}
  PIRBOARD_LOG_DAYS: ${PIRBOARD_LOG_DAYS:-}
  PIRBOARD_GITHUB_REPO: ${PIRBOARD_GITHUB_REPO:-}
  PIRBOARD_GITHUB_API: ${PIRBOARD_GITHUB_API:-}
  PIRBOARD_GITHUB_TOKEN: ${PIRBOARD_GITHUB_TOKEN:-}
  PIRBOARD_GITHUB_WEBHOOK_SECRET: ${PIRBOARD_GITHUB_WEBHOOK_SECRET:-}
  PIRBOARD_GITHUB_CLIENT_ID: ${PIRBOARD_GITHUB_CLIENT_ID:-}
  PIRBOARD_GITHUB_CLIENT_SECRET: ${PIRBOARD_GITHUB_CLIENT_SECRET:-}

x-after-migrations: &after-migrations
  migrate: {condition: service_completed_successfully}
  redis: {condition: service_healthy}

x-worker: &worker
  platform: linux/amd64 # Paddle has no wheel for Linux on Arm
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  shm_size: 8g
  cap_drop: [ALL]
  # Docker's default profiles refuse the namespaces and the /proc that the tests' sandbox is made of.
  security_opt:
    - no-new-privileges:true
    - seccomp=unconfined
    - apparmor=unconfined
    - systempaths=unconfined
  networks: [jobs]
  depends_on:
    web: {condition: service_healthy}
  healthcheck:
    test: [CMD, sh, -c, 'find "$$PIRBOARD_HOME/heartbeat" -mmin -1 | grep -q .']
    start_period: 5m

services:
  postgres:
    image: postgres:17
    user: postgres
    restart: unless-stopped
    networks: [database]
    volumes: ["postgres:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: pirboard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a secret in .env}
    healthcheck:
      test: [CMD, pg_isready, --host=postgres, --port=5432, --username=pirboard]
      interval: 5s

  redis:
    image: redis:7
    user: redis
    restart: unless-stopped
    networks: [jobs]
    volumes: ["redis:/data"]
    # Workers on other hosts need it. Give it an address on their private network, never a public one.
    ports: ["${REDIS_ADDRESS:-127.0.0.1}:6379:6379"]
    command:
      - redis-server
      - --port
      - "6379"
      - --appendonly
      - "yes"
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?put a secret in .env}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put a secret in .env}
    healthcheck:
      test: [CMD, sh, -c, redis-cli -p 6379 ping | grep -q PONG]
      interval: 5s

  migrate:
    <<: *site
    command: [sh, -c, pirboard migrate && pirboard token cpu --adopt]
    environment:
      <<: *site-environment
      PIRBOARD_TOKEN: ${CPU_WORKER_TOKEN:?put a secret in .env}
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *site
    restart: unless-stopped
    command: [gunicorn, "--config=python:dashboard.gunicorn", "--bind=0.0.0.0:8000", --workers=2]
    ports: ["${WEB_ADDRESS:-127.0.0.1}:8000:8000"]
    environment: *site-environment
    depends_on: *after-migrations
    healthcheck:
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:8000/health/database/"]
      interval: 10s

  scheduler:
    <<: *site
    restart: unless-stopped
    command: [pirboard, scheduler]
    environment: *site-environment
    depends_on: *after-migrations
    healthcheck:
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://web:8000/health/scheduler/"]

  cpu-worker:
    <<: *worker
    build: {context: ., target: cpu-worker}
    command: [pirboard, worker, "--server=http://web:8000", --python=/opt/paddle/bin/python]
    volumes: ["cpu-worker:/data"]
    environment:
      BROKER_URL: *broker
      PIRBOARD_TOKEN: ${CPU_WORKER_TOKEN:?put a secret in .env}

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build:
      context: .
      target: gpu-worker
      args:
        PADDLE_IMAGE: ${PADDLE_IMAGE:-paddlepaddle/paddle:3.3.1-gpu-cuda12.6-cudnn9.5}
    command: [pirboard, worker, "--server=http://web:8000", --python=python]
    volumes: ["gpu-worker:/data"]
    environment:
      BROKER_URL: *broker
      PIRBOARD_TOKEN: ${GPU_WORKER_TOKEN:-}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

networks:
  database: {internal: true}
  jobs: {}

volumes:
  postgres:
  redis:
  site:
  cpu-worker:
  gpu-worker:

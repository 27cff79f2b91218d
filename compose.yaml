# One host with PostgreSQL, Redis and two workers. See docs/deployment.md.
name: lookalike

x-lookalike: &lookalike
  build: .
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgresql://lookalike:${POSTGRES_PASSWORD:?Put it in .env}@postgres/lookalike
    REDIS_URL: redis://redis:6379/0
    LOOKALIKE_URL: ${LOOKALIKE_URL:-http://localhost:8000}
    LOOKALIKE_TIME_ZONE: ${LOOKALIKE_TIME_ZONE:-UTC}
  volumes:
    - data:/data
    - cache:/cache
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *lookalike
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://localhost:8000/health')"]
      start_period: 1m

  worker:
    <<: *lookalike
    command: celery -A cbir_site worker --concurrency 1
    deploy: {replicas: 2}

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: lookalike
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username lookalike
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""] # the queue is in the database, so nothing in it needs keeping

volumes:
  data:
  cache:
  postgres:

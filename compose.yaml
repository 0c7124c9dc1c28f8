# A cluster: one web process, two workers, PostgreSQL and Redis. Settings go in .env; see docs/install.md.
x-countersign: &countersign
  build: .
  env_file: .env
  environment:
    DATABASE_URL: postgresql://countersign:${POSTGRES_PASSWORD:?Set it in .env}@postgres/countersign
    BROKER_URL: redis://redis
  volumes: [home:/data]  # shared, so that the workers find the credentials that /setup stores
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}
  init: true
  restart: unless-stopped
  stop_grace_period: 35s

services:
  web:
    <<: *countersign
    ports: ["127.0.0.1:3000:3000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:3000/readyz')"]
  worker:
    <<: *countersign
    command: [worker]
    deploy: {replicas: 2}
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: countersign
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, countersign]
      interval: 2s
      retries: 30
    restart: unless-stopped
  redis:
    image: redis:7
    command: [redis-server, --save, ""]  # the database is the truth, so the broker needs no disk
    restart: unless-stopped

volumes:
  home:
  postgres:

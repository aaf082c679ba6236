# VECTR_API_KEY=… VECTR_REPO=/path/to/repository docker compose up api
# With more workers: VECTR_QUEUE=redis://redis docker compose --profile workers up --scale worker=3
services:
  api:
    build: .
    init: true
    restart: unless-stopped
    ports: ["8765:8765"]
    environment:
      VECTR_API_KEY: ${VECTR_API_KEY:?set VECTR_API_KEY to a long random key}
      VECTR_QUEUE: ${VECTR_QUEUE:-}
      VECTR_ENCRYPT_KEY: ${VECTR_ENCRYPT_KEY:-}
    volumes:
      - ${VECTR_REPO:-.}:/workspace:ro
      - cache:/cache
      - memory:/data
  worker:
    profiles: [workers]
    build: .
    init: true
    restart: unless-stopped
    command: [run, worker, --queue, "redis://redis"]
    healthcheck: {disable: true}
    depends_on: [redis]
    volumes: ["cache:/cache"]
  redis:
    profiles: [workers]
    image: redis:7-alpine
    # Jobs hold source code, and need not outlive a restart.
    command: [redis-server, --save, ""]

volumes:
  cache:
  memory:

# Temporal on PostgreSQL, its UI, and a pool of Handoff workers. See docs/deployment.md.
name: handoff

x-password: &password ${POSTGRES_PASSWORD:?Put a password in .env, as docs/deployment.md shows.}
x-admin-tools: &admin-tools temporalio/admin-tools:1.31.2

services:
  postgres:
    image: postgres:16.15-trixie
    # Each of Temporal's four services keeps up to 30 connections, and the default allows 100.
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *password
    volumes: [postgres:/var/lib/postgresql/data]
    networks: [database]
    healthcheck:
      # Check over TCP: the temporary server that initialises a new volume listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  # Creates the two databases, or brings them up to this version of Temporal.
  schema:
    image: *admin-tools
    command:
      - sh
      - -ec
      - |
        migrate() {
          temporal-sql-tool --database "$$1" create-database
          temporal-sql-tool --database "$$1" setup-schema --version 0.0
          temporal-sql-tool --database "$$1" update-schema --schema-name "postgresql/v12/$$2"
        }
        migrate temporal temporal
        migrate temporal_visibility visibility
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: 5432
      SQL_USER: temporal
      SQL_PASSWORD: *password
    networks: [database]
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.31.2
    environment:
      DB: postgres12
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      # Loopback works because all of Temporal's services share this container, whose address may change.
      TEMPORAL_BROADCAST_ADDRESS: 127.0.0.1
      # Cannot be changed after the first start. The default of 4 is meant for development.
      NUM_HISTORY_SHARDS: 64
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/tuning.yaml
    configs: [{ source: tuning, target: /etc/temporal/tuning.yaml }]
    # Loopback only: Temporal has no login, and anyone who reaches it can read and end every loop.
    ports: ["127.0.0.1:7233:7233"]
    networks: [database, ui, workers]
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 5s
      start_period: 60s
    depends_on:
      schema: { condition: service_completed_successfully }
    restart: unless-stopped

  # Creates the namespace. It retries because the server opens its port shortly before it can answer.
  namespace:
    image: *admin-tools
    command:
      - sh
      - -c
      - |
        for try in $$(seq 30); do
          temporal operator namespace describe --namespace default >/dev/null 2>&1 && exit
          temporal operator namespace create --namespace default --retention 90d
          sleep 2
        done
        exit 1
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    networks: [workers]
    depends_on:
      temporal: { condition: service_healthy }

  ui:
    image: temporalio/ui:2.52.0
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      # The default would let any other page that you serve at localhost:8080 call the UI's API.
      TEMPORAL_CORS_ORIGINS: http://localhost:8233
    ports: ["127.0.0.1:8233:8080"]
    networks: [ui]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/healthz"]
      interval: 10s
      start_period: 30s
    depends_on:
      temporal: { condition: service_healthy }
    restart: unless-stopped

  # The worker's command, health check and state volume are in the Dockerfile.
  worker:
    build: .
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      HANDOFF_POOL_KEY: ${HANDOFF_POOL_KEY:?Put the pool key in .env, as docs/deployment.md shows.}
    env_file: [{ path: worker.env, required: false }]
    # Mount these in the home folder, which the sandbox hides. Under /etc, agents' commands could read them.
    volumes:
      - type: bind
        source: ./worker.yaml
        target: /home/node/worker.yaml
        read_only: true
        bind: { create_host_path: false }
      - ./worker.ssh:/home/node/.ssh:ro
    networks: [workers]
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges:true
      # What bubblewrap needs in order to confine commands.
      - seccomp=deploy/seccomp.json
      - apparmor=handoff-worker
      - systempaths=unconfined
    # A worker takes up to 30 s to save and push its work.
    stop_grace_period: 45s
    depends_on:
      namespace: { condition: service_completed_successfully }
    restart: unless-stopped

configs:
  tuning:
    content: |
      # The default of 20 makes each activity wait some 50 ms for its turn.
      history.transferProcessorMaxPollRPS: [{ value: 1000 }]
      frontend.enableServerVersionCheck: [{ value: false }]

networks:
  database: { internal: true }
  ui:
  workers:

volumes:
  postgres:

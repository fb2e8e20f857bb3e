# The whole stack on one machine: docker compose up --build. See docs/deployment.md.
# Keys and passwords are made at the first start, and each service mounts only its own.
# Grafana, Prometheus and Alertmanager show rates to anyone, so ports are published on loopback.
name: tidegauge

x-image: &image
  build:
    context: .
    dockerfile: deploy/Dockerfile
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-database: &database
  TIDEGAUGE_DATABASE: postgresql+psycopg://tidegauge@postgres/tidegauge
  PGPASSFILE: /secrets/postgres/pgpass

services:
  passwords:
    <<: *image
    entrypoint: [sh, /passwords.sh]
    command: [/secrets/postgres, /secrets/grafana]
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
      GRAFANA_PASSWORD: ${GRAFANA_PASSWORD:-}
    volumes:
      - ./deploy/passwords.sh:/passwords.sh:ro
      - postgres-password:/secrets/postgres
      - grafana-password:/secrets/grafana

  keys:
    <<: *image
    entrypoint: [sh, -ec]
    command:
      - |
        tidegauge keys create --scope admin --name admin --file /secrets/keys/admin
        tidegauge keys create --scope ingest --name apps --file /secrets/keys/ingest
        tidegauge keys create --scope read --name prometheus --file /secrets/prometheus/key
    environment: *database
    volumes:
      - postgres-password:/secrets/postgres:ro
      - keys:/secrets/keys
      - prometheus-key:/secrets/prometheus
    depends_on:
      postgres:
        condition: service_healthy

  tidegauge:
    <<: *image
    command: [serve]
    environment:
      <<: *database
      TIDEGAUGE_CONFIG: /etc/tidegauge/tidegauge.toml
    volumes:
      - ./deploy/tidegauge.toml:/etc/tidegauge/tidegauge.toml:ro
      - postgres-password:/secrets/postgres:ro
      # For `docker compose exec tidegauge cat /secrets/keys/admin`. The service does not read it.
      - keys:/secrets/keys:ro
    ports: ["127.0.0.1:4318:4318", "127.0.0.1:4317:4317"]
    depends_on:
      keys:
        condition: service_completed_successfully
    # Requests that are under way get 20 seconds to be committed.
    stop_grace_period: 45s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: tidegauge
      POSTGRES_PASSWORD_FILE: /secrets/postgres/password
    volumes:
      - postgres-password:/secrets/postgres:ro
      - postgres:/var/lib/postgresql/data
    depends_on:
      passwords:
        condition: service_completed_successfully
    healthcheck:
      # Over TCP, because the server that initialises a new volume answers on its socket too.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tidegauge]
      interval: 5s
      retries: 12
    shm_size: 256m
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=30d
      - --web.external-url=http://127.0.0.1:9090
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus-key:/secrets/prometheus:ro
      - prometheus:/prometheus
    group_add: ["10001"]  # The group that may read the key.
    depends_on:
      keys:
        condition: service_completed_successfully
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  alertmanager:
    image: prom/alertmanager:v0.28.1
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --cluster.listen-address=
      - --web.external-url=http://127.0.0.1:9093
    volumes:
      - ./deploy/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager
    ports: ["127.0.0.1:9093:9093"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/grafana/password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/on-call.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./deploy/grafana/datasources.yml:/etc/grafana/provisioning/datasources/tidegauge.yml:ro
      - ./deploy/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/tidegauge.yml:ro
      - ./dashboards:/etc/grafana/dashboards:ro
      - grafana-password:/secrets/grafana:ro
      - grafana:/var/lib/grafana
    group_add: ["10001"]  # The group that may read the password.
    depends_on:
      passwords:
        condition: service_completed_successfully
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

volumes:
  postgres:
  prometheus:
  alertmanager:
  grafana:
  keys:
  prometheus-key:
  postgres-password:
  grafana-password:

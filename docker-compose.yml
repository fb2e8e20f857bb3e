# The whole stack on one machine: docker compose up --build. See docs/deployment.md.
# Nothing here asks who is calling, so every port is published on loopback only.
name: tidegauge

services:
  tidegauge:
    build:
      context: .
      dockerfile: deploy/Dockerfile
    command: [serve, --no-auth]
    environment:
      TIDEGAUGE_CONFIG: /etc/tidegauge/tidegauge.toml
      TIDEGAUGE_DATABASE: postgresql+psycopg://tidegauge@postgres/tidegauge
      # Outside the URL, a password needs no escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:-tidegauge}
    volumes:
      - ./deploy/tidegauge.toml:/etc/tidegauge/tidegauge.toml:ro
    ports: ["127.0.0.1:4318:4318"]
    depends_on:
      postgres:
        condition: service_healthy
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Requests that are under way get 20 seconds to be committed.
    stop_grace_period: 30s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: tidegauge
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-tidegauge}
    volumes:
      - postgres:/var/lib/postgresql/data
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
      - prometheus:/prometheus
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
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:-admin}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/on-call.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./deploy/grafana/datasources.yml:/etc/grafana/provisioning/datasources/tidegauge.yml:ro
      - ./deploy/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/tidegauge.yml:ro
      - ./dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

volumes:
  postgres:
  prometheus:
  alertmanager:
  grafana:

# Built from the repository's root: docker build -f deploy/Dockerfile -t tidegauge .
# Any base with Python 3.11 or later, its venv module and useradd will do.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY alembic alembic
COPY dashboards dashboards
COPY deploy/prometheus deploy/prometheus
COPY service service
RUN python -m venv /opt/tidegauge \
 && /opt/tidegauge/bin/pip install --no-cache-dir --disable-pip-version-check -c constraints.txt .

FROM ${BASE}
# A new volume takes the owner of the folder that it is mounted on. Compose's are under /secrets.
RUN useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin tidegauge \
 && install -d -o tidegauge -g tidegauge /data \
    /secrets/keys /secrets/prometheus /secrets/postgres /secrets/grafana
COPY --from=build /opt/tidegauge /opt/tidegauge
ENV PATH=/opt/tidegauge/bin:/usr/local/bin:/usr/bin:/bin \
    TIDEGAUGE_HOST=0.0.0.0 \
    TIDEGAUGE_GRPC_PORT=4317
# A number, so that an orchestrator can tell that it is not root.
USER 10001:10001
# The default SQLite database is made in the working folder.
WORKDIR /data
VOLUME /data
EXPOSE 4317 4318
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client, os; \
c = http.client.HTTPConnection('127.0.0.1', int(os.getenv('TIDEGAUGE_PORT', 4318))); \
c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["tidegauge"]
CMD ["serve"]

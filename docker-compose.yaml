# Airflow, Postgres and an S3 server on one machine. See docs/deployment.md.
#   docker compose up --detach --wait
#   docker compose exec api-server cat /secrets/login.json    # the login for http://localhost:8080
name: budgetxfer

x-airflow: &airflow
  image: budgetxfer-airflow:0.1.0
  pull_policy: never  # the `secrets` service builds it
  init: true
  restart: unless-stopped
  working_dir: /studies
  env_file:
    - {path: .env, required: false}  # your BUDGETXFER_* settings, HF_TOKEN
  environment: &environment
    BUDGETXFER_STORE: s3://budgetxfer/artifacts
    AWS_ENDPOINT_URL: http://seaweedfs:8333
    AWS_SHARED_CREDENTIALS_FILE: /secrets/aws-credentials
    AWS_EC2_METADATA_DISABLED: "true"
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN_CMD: cat /secrets/database-url
    AIRFLOW__CORE__FERNET_KEY_CMD: cat /secrets/fernet-key
    AIRFLOW__API__SECRET_KEY_CMD: cat /secrets/api-key
    AIRFLOW__API_AUTH__JWT_SECRET_CMD: cat /secrets/jwt-secret
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /secrets/login.json
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
    # Each of these workers is a process, started whether or not it has work.
    AIRFLOW__CORE__PARALLELISM: ${AIRFLOW__CORE__PARALLELISM:-8}
    # A restarted scheduler would otherwise leave its interrupted tasks for five minutes.
    AIRFLOW__SCHEDULER__ORPHANED_TASKS_CHECK_INTERVAL: 20
  volumes:
    - secrets:/secrets
    - logs:/opt/airflow/logs
    - models:/models
    - ${BUDGETXFER_STUDIES:-./docker/studies}:/studies:ro
  depends_on:
    setup: {condition: service_completed_successfully}

x-health: &health {interval: 5s, timeout: 20s, retries: 3, start_period: 5m}

services:
  secrets:
    image: budgetxfer-airflow:0.1.0
    build:
      context: .
      dockerfile: docker/Dockerfile
      target: airflow
      args: {TORCH_BUILD: cpu}  # docker-compose.gpu.yaml changes it
    pull_policy: build
    command: python /opt/airflow/compose.py secrets
    volumes: [secrets:/secrets]

  postgres:
    image: postgres:17.6
    restart: unless-stopped
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD_FILE: /secrets/postgres-password
    volumes: [secrets:/secrets:ro, database:/var/lib/postgresql/data]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, airflow]
    depends_on:
      secrets: {condition: service_completed_successfully}

  seaweedfs:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 port asks for credentials, so the others listen inside the container alone.
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=1024
      -volume.max=1000 -volume.preStopSeconds=0
      -s3 -s3.ip.bind=0.0.0.0 -s3.port=8333 -s3.port.iceberg=0 -s3.config=/secrets/seaweedfs.json
    ports: ["127.0.0.1:${BUDGETXFER_S3_PORT:-8333}:8333"]
    volumes: [secrets:/secrets:ro, artifacts:/data]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
    depends_on:
      secrets: {condition: service_completed_successfully}

  setup:
    <<: *airflow
    restart: "no"
    env_file: []
    command: sh -c "airflow db migrate && python /opt/airflow/compose.py bucket"
    depends_on:
      postgres: {condition: service_healthy}
      seaweedfs: {condition: service_healthy}

  api-server:
    <<: *airflow
    command: airflow api-server
    ports: ["127.0.0.1:${BUDGETXFER_UI_PORT:-8080}:8080"]
    healthcheck:
      <<: *health
      test: [CMD, python, /opt/airflow/compose.py, healthy, metadatabase]

  scheduler:
    <<: *airflow
    command: airflow scheduler
    environment:
      <<: *environment
      AIRFLOW__API__BASE_URL: http://localhost:${BUDGETXFER_UI_PORT:-8080}  # for the links in tasks' logs
    healthcheck:
      <<: *health
      test: [CMD, python, /opt/airflow/compose.py, healthy, scheduler]
    depends_on:
      api-server: {condition: service_healthy}

  dag-processor:
    <<: *airflow
    command: airflow dag-processor
    healthcheck:
      <<: *health
      test: [CMD, python, /opt/airflow/compose.py, healthy, dag_processor]

volumes:
  secrets:
  database:
  artifacts:
  logs:
  models:

# Build from the top of the checkout:
#   docker build -f docker/Dockerfile --target worker -t budgetxfer-worker:0.1.0 .
# PyPI's torch carries the CUDA libraries, so a plain Python image serves a GPU node as well.
ARG BASE=python:3.14.8-slim-bookworm

FROM ${BASE} AS base
ENV PATH=/opt/venv/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONUNBUFFERED=1 \
    HF_HOME=/models HF_HUB_DISABLE_TELEMETRY=1 GX_ANALYTICS_ENABLED=false DO_NOT_TRACK=1
RUN python -m venv /opt/venv \
    && useradd --uid 1000 --create-home budgetxfer \
    && install -d -o budgetxfer /models

# The dependency layers see only these lists, so they outlive other edits to pyproject.toml.
FROM base AS requirements
COPY pyproject.toml .
RUN python -c "import tomllib; project = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
    extras = project['optional-dependencies']; \
    print(*project['dependencies'], sep='\n', file=open('worker.txt', 'w')); \
    print(*extras['airflow'], *extras['postgres'], sep='\n', file=open('airflow.txt', 'w'))"

FROM base AS package
COPY . /source
RUN pip install --no-deps --root /package /source \
    && mkdir /airflow && cp -r /source/dags /source/plugins /source/docker/compose.py /airflow

FROM base AS worker-dependencies
COPY constraints.txt /opt/requirements/
COPY --from=requirements worker.txt /opt/requirements/
# One of torch's own builds, such as cpu or cu126, in place of PyPI's.
ARG TORCH_BUILD=
RUN if [ -n "$TORCH_BUILD" ]; then \
      pip install -c /opt/requirements/constraints.txt --no-deps --index-url "https://download.pytorch.org/whl/$TORCH_BUILD" torch; \
    fi \
    && pip install -c /opt/requirements/constraints.txt -r /opt/requirements/worker.txt

FROM worker-dependencies AS worker
COPY --from=package /package /
# A number, because Kubernetes cannot tell from a name that the user is not root.
USER 1000
WORKDIR /home/budgetxfer
ENTRYPOINT ["budgetxfer"]

FROM worker-dependencies AS airflow
COPY --from=requirements airflow.txt /opt/requirements/
RUN pip install -c /opt/requirements/constraints.txt -r /opt/requirements/airflow.txt \
    && install -d -o budgetxfer /opt/airflow /opt/airflow/logs /secrets
COPY --from=package /package /
COPY --from=package --chown=1000 /airflow /opt/airflow
ENV AIRFLOW_HOME=/opt/airflow AIRFLOW__CORE__LOAD_EXAMPLES=false
USER 1000

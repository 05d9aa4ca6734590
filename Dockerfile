# Paddle's own GPU image. The wheel on PyPI stops at 2.6.2, and has no CINN.
ARG PADDLE_IMAGE=paddlepaddle/paddle:3.3.1-gpu-cuda12.6-cudnn9.5

FROM python:3.11-slim-bookworm AS site
RUN apt-get update \
    && apt-get install -y --no-install-recommends curl git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home pirboard \
    && install -d -o pirboard -m 700 /data
COPY pyproject.toml constraints.txt /src/
COPY dashboard /src/dashboard
COPY runner /src/runner
COPY templates /src/templates
COPY static /src/static
RUN pip install --no-cache-dir -c /src/constraints.txt /src
ENV HOME=/home/pirboard PIRBOARD_HOME=/data
USER pirboard

FROM site AS cpu-worker
ARG PADDLE_PACKAGES="paddlepaddle==3.3.1 setuptools scipy parameterized autograd gymnasium"
USER root
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && python -m venv /opt/paddle \
    && /opt/paddle/bin/pip install --no-cache-dir $PADDLE_PACKAGES
USER pirboard

FROM $PADDLE_IMAGE AS gpu-worker
ARG PADDLE_PACKAGES="scipy parameterized autograd gymnasium"
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home pirboard \
    && install -d -o pirboard -m 700 /data \
    && python -m pip install --no-cache-dir uv $PADDLE_PACKAGES
COPY pyproject.toml constraints.txt /src/
COPY dashboard /src/dashboard
COPY runner /src/runner
COPY templates /src/templates
COPY static /src/static
# The image's Python keeps Paddle, and is too old for pirboard, which gets one of its own.
RUN UV_PYTHON_INSTALL_DIR=/opt/python python -m uv venv --managed-python --python 3.11 /opt/pirboard \
    && python -m uv pip install --no-cache --python /opt/pirboard -c /src/constraints.txt /src \
    && ln -s /opt/pirboard/bin/pirboard /usr/local/bin/
ENV HOME=/home/pirboard PIRBOARD_HOME=/data
USER pirboard

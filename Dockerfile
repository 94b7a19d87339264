# One image for every role: a sync, the Dagster daemon and UI, and a Celery worker. See docs/deployment.md.
FROM python:3.11-slim

# `hexdlt diff` reads revisions with it.
RUN apt-get update && apt-get install --yes --no-install-recommends git && rm -rf /var/lib/apt/lists/*

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt '/src[cluster]' \
    && useradd --create-home --uid 1000 hexdlt

USER hexdlt
WORKDIR /home/hexdlt
ENV DAGSTER_DISABLE_TELEMETRY=1
CMD ["hexdlt", "sync"]

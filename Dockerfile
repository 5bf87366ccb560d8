FROM python:3.12-slim-bookworm AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/retinue UV_PYTHON_DOWNLOADS=never
ARG EXTRAS="--extra server --extra anthropic --extra bedrock --extra google --extra browser --extra notify"
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-cache --no-dev $EXTRAS --no-install-project
COPY . .
RUN uv sync --frozen --no-cache --no-dev $EXTRAS --no-editable

FROM python:3.12-slim-bookworm
# On Linux, files in a mounted folder belong to these ids.
ARG UID=1000
ARG GID=1000
# The sandbox, an init that reaps the terminals' processes, the browser, and the programs that goals most often need.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap tini ca-certificates curl git nodejs npm openssh-client procps \
        chromium fonts-dejavu-core \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --non-unique --gid "$GID" retinue \
    && useradd --create-home --no-log-init --non-unique --uid "$UID" --gid "$GID" retinue \
    && install --directory --owner retinue --mode 700 /srv/retinue /srv/cache /srv/retinue-workspaces
# Docker Desktop can show a mounted folder as root's, which git would refuse.
RUN git config --system safe.directory '*'
COPY --from=build /opt/retinue /opt/retinue
ENV PATH=/opt/retinue/bin:$PATH RETINUE_HOME=/srv/retinue RETINUE_CACHE=/srv/cache
USER retinue
WORKDIR /home/retinue
EXPOSE 2026
ENTRYPOINT ["tini", "--", "retinue"]
CMD ["serve", "--host", "0.0.0.0"]

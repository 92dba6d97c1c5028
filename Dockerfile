# The image of `handoff worker`. docs/deployment.md says what its sandbox needs from the container engine.
FROM docker.io/library/node:24.19.0-trixie-slim AS base

FROM base AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
# The chmod is for a clone whose files only their owner can read.
RUN npm run build && npm prune --omit=dev --ignore-scripts && rm -r src scripts \
  && chmod -R a+rX dist examples prompts schemas package.json

FROM base
# Add the toolchains that your gates need here. Commands can read /usr and /opt.
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates curl git openssh-client procps tini \
  && rm -rf /var/lib/apt/lists/*

COPY --from=build /source /usr/local/lib/handoff
ENV HANDOFF_HOME=/var/lib/handoff
RUN ln -s /usr/local/lib/handoff/dist/cli/handoff.cjs /usr/local/bin/handoff \
  && install -d -o node -g node -m 700 "$HANDOFF_HOME"
# An anonymous volume, so that each container gets its own.
VOLUME /var/lib/handoff

# The base image's user `node`, by number, so that an orchestrator can tell that it is not root.
USER 1000:1000
WORKDIR /home/node
EXPOSE 8080 9464
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8080/healthz"]
ENTRYPOINT ["tini", "--", "handoff"]
CMD ["worker", "--config", "worker.yaml", "--health", "0.0.0.0:8080", "--metrics", "0.0.0.0:9464"]

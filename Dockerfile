# Written for the classic builder too: no RUN --mount, heredoc or COPY --chmod. On some storage
# drivers each instruction costs ten seconds, so commands and folders are left to Compose.
ARG LAB_BASE_IMAGE=debian:trixie-slim

# What a learner's program can count on. In a sandbox, libnss-myhostname stands in for /etc/hosts.
FROM ${LAB_BASE_IMAGE} AS runtime
ENV LANG=C.UTF-8 PATH=/opt/python/bin:$PATH
RUN apt-get update -o Acquire::Retries=5 \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -o Acquire::Retries=5 \
        --no-install-recommends \
        ca-certificates curl less libnss-myhostname nano nodejs procps python3 python3-venv \
        ripgrep socat \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
    && useradd --create-home --uid 1000 --shell /bin/bash node \
    && python3 -m venv /opt/python \
    && printf '[global]\nno-cache-dir = true\nretries = 10\ntimeout = 60\n' > /opt/python/pip.conf
COPY requirements/lab.txt grader/stoplab_grader/sandbox/libraries.txt /opt/requirements/
RUN pip install -c /opt/requirements/lab.txt -r /opt/requirements/libraries.txt \
    && install -d -m 777 /run/sockets /run/stoplab

# Workspaces and sandboxes. No course is in here, and `lab` is only a client. Only the group
# `agents`, which no sandbox is in, can read the coding agents. docker/opencode.Dockerfile goes on.
FROM runtime AS workspace
COPY docker/bashrc docker/lab docker/nanorc docker/opencode /opt/setup/
RUN pip install -c /opt/requirements/lab.txt --target /opt/stoplab --no-deps \
        click markdown-it-py mdurl rich \
    && install -d -o node -g node /home/node/project \
    && chmod 775 /home/node \
    && install -m 755 /opt/setup/lab /opt/setup/opencode /usr/local/bin \
    && groupadd --system agents \
    && cat /opt/setup/bashrc >> /home/node/.bashrc \
    && cat /opt/setup/nanorc >> /etc/nanorc \
    && echo 'export PATH="/opt/python/bin:$PATH"' > /etc/profile.d/stoplab.sh
COPY mock-ai grader lab /opt/stoplab/
RUN chmod -R a+rX /opt/stoplab/stoplab* && python -m compileall -q /opt/stoplab/stoplab* \
    && chgrp agents /opt/stoplab/stoplab/guest/coding && chmod 750 /opt/stoplab/stoplab/guest/coding
USER node

# The ai, grader, lab and https services.
FROM runtime AS services
RUN apt-get update -o Acquire::Retries=5 \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -o Acquire::Retries=5 \
        --no-install-recommends caddy \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
    && pip install -r /opt/requirements/lab.txt \
    && install -d -o node -g node /data /certificates /home/node/project
COPY . /opt/source
RUN pip install --no-deps --no-build-isolation /opt/source \
    && install -m 755 /opt/source/docker/healthy /usr/local/bin/healthy \
    && install -d -m 777 /approved \
    && rm -rf /opt/source
USER node

# `docker compose up` is all that this needs. docs/running.md lists the LAB_* settings.
# It is kept within what docker-compose 1.29 understands.

x-common: &common
  pull_policy: never
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  labels:
    stoplab.installation: ${LAB_NAME:-stoplab}
  logging:
    driver: json-file
    options: { max-size: 5m, max-file: "2" }

x-health: &health # Once a service is up, docker/healthy waits a minute before each look.
  interval: 1s
  timeout: 75s
  retries: 2
  start_period: 120s

services:
  ai:
    <<: *common
    image: stoplab-services
    build:
      context: .
      target: services
      args: &build-arguments
        LAB_BASE_IMAGE: ${LAB_BASE_IMAGE:-debian:trixie-slim}
    command: [python, -m, stoplab.serve, ai, "0.0.0.0:4000"]
    environment:
      LAB_OWNER_HOST: agent
      LAB_UPSTREAM_URL: ${LAB_UPSTREAM_URL:-}
      LAB_UPSTREAM_MODEL: ${LAB_UPSTREAM_MODEL:-}
      LAB_UPSTREAM_KEY: ${LAB_UPSTREAM_KEY:-}
      LAB_UPSTREAM_FOR: ${LAB_UPSTREAM_FOR:-}
    extra_hosts: ["host.docker.internal:host-gateway"] # for a model that runs on the host
    expose: ["4000"]
    networks: [workspace]
    cpu_shares: 256 # Only workspaces call it, and they come after marking and pages.
    healthcheck:
      <<: *health
      test: [CMD, healthy, "4000"]

  grader:
    <<: *common
    image: stoplab-services
    command: [python, -m, stoplab.serve, grader, "0.0.0.0:5000"]
    # Root only to join the socket's group, whose id differs from host to host. It then becomes node.
    user: root
    cap_add: &to-give-up-root [KILL, SETGID, SETUID]
    # SELinux would keep it from the socket and from the host's files.
    security_opt: &reaches-the-host ["no-new-privileges:true", "label=disable"]
    environment:
      LAB_GIVES_UP_ROOT: "yes"
      LAB_GRADER_TOKEN: ${LAB_GRADER_TOKEN:-}
      LAB_APPROVED_FOLDER: /approved
      LAB_COURSE: /course
      LAB_NAME: ${LAB_NAME:-stoplab}
    volumes:
      - ${LAB_COURSE:-course}:/course:ro
      - ${LAB_DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
      - approved:/approved:ro
    networks: [marking]
    cpu_shares: 4096 # A sandbox has 1,024.
    depends_on: [ai] # which builds the image
    healthcheck:
      <<: *health
      test: [CMD, healthy, "5000"]

  lab:
    <<: *common
    image: stoplab-services
    command: [python, -m, stoplab.serve, lab, "0.0.0.0:8000"]
    user: root # As for the grader. The socket is for workspaces and their terminals.
    cap_add: *to-give-up-root
    security_opt: *reaches-the-host
    environment:
      LAB_GIVES_UP_ROOT: "yes"
      LAB_AGENT: ${LAB_AGENT:-agent}
      LAB_APPROVED_FOLDER: /approved
      LAB_BACKUPS: /backups
      LAB_BACKUPS_ON_HOST: ${LAB_BACKUPS:-./backups}
      LAB_COURSE: /course
      LAB_DATA: /data
      LAB_DATA_USER: ${LAB_DATA_USER:-}
      LAB_DATABASE_URL: ${LAB_DATABASE_URL:-}
      LAB_GRADER_TOKEN: ${LAB_GRADER_TOKEN:-}
      LAB_GRADER_URL: ${LAB_GRADER_URL:-}
      LAB_IDLE_MINUTES: ${LAB_IDLE_MINUTES:-}
      LAB_KEY_FILE: /tmp/key
      LAB_LANG: ${LAB_LANG:-}
      LAB_MAX_WORKSPACES: ${LAB_MAX_WORKSPACES:-}
      LAB_NAME: ${LAB_NAME:-stoplab}
      LAB_OPENCODE: ${LAB_OPENCODE:-}
      LAB_PORT: ${LAB_PORT:-8000}
      LAB_PROXY: ${LAB_PROXY:-}
      LAB_PUBLIC_URL: ${LAB_PUBLIC_URL:-}
      LAB_TLS_FOLDER: /certificates
      LAB_TOKEN_FILE: /run/stoplab/token
      LAB_WORKERS: ${LAB_WORKERS:-}
      LAB_WORKSPACE_MIB: ${LAB_WORKSPACE_MIB:-}
    ports: ["${LAB_BIND:-127.0.0.1}:${LAB_PORT:-8000}:8000"]
    volumes:
      - ${LAB_BACKUPS:-./backups}:/backups
      - ${LAB_COURSE:-course}:/course:ro
      - ${LAB_DATA:-data}:/data
      - ${LAB_DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
      - ${LAB_PROJECT_DIR:-project}:/home/node/project:ro # shows a backup where the owner's files are
      - approved:/approved
      - certificates:/certificates:ro
      - sockets:/run/sockets
      - token:/run/stoplab
    networks: [workspace, marking]
    cpu_shares: 8192
    depends_on: [grader]
    healthcheck:
      <<: *health
      test: [CMD, healthy, "8000"]

  https:
    <<: *common
    image: stoplab-services
    profiles: [https]
    command: [python, -m, stoplab.serve, https, "127.0.0.1:9000"]
    user: root # Only to read the school's key.
    cap_add: [DAC_OVERRIDE, KILL, SETGID, SETUID]
    security_opt: *reaches-the-host
    environment:
      LAB_CERTIFICATE: /school/certificate
      LAB_CERTIFICATE_DIGEST: ${LAB_CERTIFICATE_DIGEST:-} # A renewed one then replaces the container.
      LAB_CERTIFICATE_KEY: /school/key
      LAB_PUBLIC_URL: ${LAB_PUBLIC_URL:-}
      LAB_TLS_FOLDER: /certificates
    ports:
      - "${LAB_HTTPS_AT:-0.0.0.0:443}:8443"
      - "${LAB_HTTP_AT:-0.0.0.0:80}:8080"
    volumes:
      - ${LAB_CERTIFICATE:-/dev/null}:/school/certificate:ro
      - ${LAB_CERTIFICATE_KEY:-/dev/null}:/school/key:ro
      - certificates:/certificates
    networks: [workspace]
    cpu_shares: 8192
    depends_on: [lab]
    healthcheck:
      <<: *health
      test: [CMD, healthy, "9000"]

  agent:
    <<: *common
    image: stoplab-workspace
    build:
      context: .
      target: workspace
      args: *build-arguments
    container_name: ${LAB_AGENT:-agent}
    hostname: agent
    command: [sleep, infinity]
    working_dir: /home/node/project
    user: ${LAB_PROJECT_USER:-node}
    group_add: [node, agents]
    environment:
      HOME: /home/node
      USER: node
      AI_URL: http://ai:4000
      OPENAI_BASE_URL: http://ai:4000/v1
      OPENAI_API_KEY: lab
      OPENAI_MODEL: lab
      TOOLS_URL: http://ai:4000/tools
      CLIENT_ID: lab-agent # for the mock's token server, and no secret at all
      CLIENT_SECRET: secret-7c1f9e4b2d
      LAB_LANG: ${LAB_LANG:-}
      LAB_OPENCODE: ${LAB_OPENCODE:-}
      LAB_TOKEN_FILE: /run/stoplab/token
      LAB_URL: http://lab:8000
      # Compose hands on the client's proxy, and the lab's own http:// addresses must not go there.
      http_proxy: ""
      HTTP_PROXY: ""
      all_proxy: ""
      ALL_PROXY: ""
    volumes:
      - ${LAB_PROJECT_DIR:-project}:/home/node/project:z
      - opencode:/opt/opencode:ro
      - token:/run/stoplab:ro
    networks: [workspace]
    cpu_shares: 256
    mem_limit: 1g
    pids_limit: 256
    depends_on:
      ai: { condition: service_healthy }
      lab: { condition: service_started } # It is unhealthy whenever it cannot mark.
    healthcheck:
      <<: *health
      test: "[ -e /dev/shm/was-up ] && sleep 60; [ -r /run/stoplab/token ] && : >/dev/shm/was-up"

networks:
  workspace: {}
  marking: # The grader holds the Docker socket, so only the lab may reach it.
    internal: true

volumes: # Named outright, so that `lab up` and plain Compose find the same ones from any folder.
  approved: # the lab's copies of approved uploads, which it makes again from the database
    name: ${LAB_NAME:-stoplab}-approved
  certificates:
    name: ${LAB_NAME:-stoplab}-certificates
  course: # stays empty
    name: ${LAB_NAME:-stoplab}-course
  data:
    name: ${LAB_NAME:-stoplab}-data
  opencode: # `lab up` copies opencode's layer here, so that the owner gets it without a restart
    name: ${LAB_NAME:-stoplab}-opencode
  project:
    name: ${LAB_NAME:-stoplab}-project
  sockets: # by which learners' workspaces, which have no network, reach the lab
    name: ${LAB_NAME:-stoplab}-sockets
  token:
    name: ${LAB_NAME:-stoplab}-token

# For each further machine. docs/running.md says how to use it.

x-common: &common
  image: stoplab-services
  pull_policy: never
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: { max-size: 5m, max-file: "2" }

services:
  grader:
    <<: *common
    command: [python, -m, stoplab.serve, grader, "0.0.0.0:5000"]
    user: root # Only to join the socket's group.
    cap_add: [KILL, SETGID, SETUID]
    security_opt: ["no-new-privileges:true", "label=disable"] # SELinux would keep it from the socket.
    cpu_shares: 4096 # A sandbox has 1,024.
    environment:
      LAB_APPROVED_FOLDER: /approved
      LAB_COURSE: /course
      LAB_GIVES_UP_ROOT: "yes"
      LAB_GRADER_TOKEN: ${LAB_GRADER_TOKEN:?give the secret that the lab has}
      LAB_NAME: ${LAB_NAME:-stoplab}-grader
    ports: ["${LAB_BIND:?give this machine's private address}:${LAB_PORT:-5000}:5000"]
    volumes:
      - ${LAB_COURSE:-course}:/course:ro
      - ${LAB_DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
      - approved:/approved:ro

  worker:
    <<: *common
    command: [python, -m, stoplab.serve, worker, "127.0.0.1:6000"]
    environment:
      LAB_APPROVED_FOLDER: /approved
      LAB_DATABASE_URL: ${LAB_DATABASE_URL:?give the database that the lab has}
      LAB_GRADER_TOKEN: ${LAB_GRADER_TOKEN}
      LAB_GRADER_URL: ${LAB_GRADER_URL:-}
      LAB_WORKERS: ${LAB_WORKERS:-}
    volumes:
      - approved:/approved

volumes:
  approved: {} # The worker copies approved uploads here from the database, for the grader.
  course: {} # stays empty

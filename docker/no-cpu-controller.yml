# Added to docker-compose.yml where the engine cannot share out the processors, as when it is
# rootless. Podman would not start a container that has shares there.

services:
  ai: { cpu_shares: 0 }
  grader: { cpu_shares: 0 }
  lab: { cpu_shares: 0 }
  https: { cpu_shares: 0 }
  agent: { cpu_shares: 0 }

# opencode, as a last layer over the workspace image. `lab up` builds it in the background, with no
# network, from an archive whose checksum it has checked. Sandboxes never get this layer.
FROM stoplab-workspace
ARG OPENCODE_CONFIG_CONTENT
COPY --chown=node:node layer /opt/opencode
# opencode unpacks its libraries when it first runs, and could not load them from a workspace's /tmp.
RUN scratch=$(mktemp -d) && release=$(echo /opt/opencode/*) \
    && cd "$scratch" \
    && XDG_DATA_HOME=$scratch/data XDG_CONFIG_HOME=$scratch/config \
       XDG_CACHE_HOME=$scratch/cache XDG_STATE_HOME=$scratch/state \
       OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 BUN_TMPDIR=$release/libraries \
       timeout 300 $release/opencode models --standalone \
    && rm -rf "$scratch"

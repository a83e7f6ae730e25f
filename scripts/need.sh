#!/bin/sh
# Makes sure that the machine has what the Makefile needs, and installs it with apt where it can.
# It says first what it installs and why. It never installs a container engine, a recommended
# package or a version too old to be used, and it removes nothing.
set -eu

ENGINES='docker\.io|docker-ce|moby-engine|podman|(moby-)?(containerd|runc)|containerd\.io|crun'
APT_OPTIONS='--no-install-recommends --no-remove'

has() { command -v "$1" >/dev/null; }

which_python() {
    for python in python3 python3.14 python3.13 python3.12 python3.11; do
        if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    return 1
}

# This looks where `lab` does. Podman's `docker` command also works with no socket, and `lab` does not.
engine_answers() {
    has docker || return 1
    case $(docker --version 2>/dev/null) in
    *podman*) [ -n "${DOCKER_HOST:-}" ] && docker --remote info >/dev/null 2>&1 && return ;;
    *) docker info >/dev/null 2>&1 && return ;;
    esac
    [ -z "${DOCKER_HOST:-}" ] || return 1
    own=${XDG_RUNTIME_DIR:-/nonexistent}
    for socket in "$own/docker.sock" "$own/podman/podman.sock" /run/podman/podman.sock; do
        [ -S "$socket" ] && DOCKER_HOST=unix://$socket docker info >/dev/null 2>&1 && return
    done
    return 1
}

# Usage: is_fit OLDEST_VERSION "PACKAGES". Leaves in $plan each package that apt would install.
is_fit() {
    plan=$(LC_ALL=C apt-get -s install $APT_OPTIONS $2 2>/dev/null) || return 1
    plan=$(echo "$plan" | sed -n 's/^Inst \([^ :]*\)[^(]*(\([^ ]*\).*/\1 \2/p')
    ! echo "$plan" | grep -Eq "^($ENGINES) " || return 1
    version=$(echo "$plan" | sed -n "s/^${2%% *} //p")
    [ -z "$version" ] || dpkg --compare-versions "$version" ge "$1"
}

# Usage: install_first_of WHY_IN_ENGLISH WHY_IN_SPANISH OLDEST_VERSION "PACKAGES"...
# A failure is not fatal here, because whatever needs the program then says that it is missing.
install_first_of() {
    english=$1 spanish=$2 oldest=$3 sudo=
    shift 3
    has apt-get || return 0
    [ "$(id -u)" = 0 ] || sudo=sudo
    echo "About to install with apt: $english. Ctrl+C stops this."
    echo "Se va a instalar con apt: $spanish. Ctrl+C lo cancela."
    if ! $sudo true; then
        echo "That needs sudo, so nothing was installed. / Hace falta sudo, así que no se instaló nada." >&2
        return 0
    fi
    $sudo apt-get update -qq || true # One broken source need not stop the others.
    for packages in "$@"; do
        is_fit "$oldest" "$packages" || continue
        echo "Packages / Paquetes:" $(echo "${plan:-$packages}" | cut -d ' ' -f 1)
        $sudo apt-get install -y -qq $APT_OPTIONS $packages ||
            echo "apt could not install it. / apt no pudo instalarlo." >&2
        return 0
    done
    echo "Nothing was installed: apt has no version that is new enough and brings no container engine." >&2
    echo "No se instaló nada: apt no tiene una versión lo bastante nueva que no traiga un motor de contenedores." >&2
}

case $1 in
which-python) which_python ;;
python)
    which_python >/dev/null ||
        install_first_of "Python, in which Stoplab is written" "Python, el lenguaje de Stoplab" \
            3.11 python3-venv python3.12-venv python3.11-venv
    which_python >/dev/null || {
        echo "This needs Python 3.11 or newer, with venv. Without it, run: docker compose up -d" >&2
        echo "Hace falta Python 3.11 o posterior, con venv. Sin él, usa: docker compose up -d" >&2
        exit 1
    }
    ;;
compose)
    has docker-compose || ! engine_answers || docker compose version >/dev/null 2>&1 ||
        install_first_of "Docker Compose, which starts the lab's containers" \
            "Docker Compose, que arranca los contenedores del laboratorio" \
            1.29 docker-compose-plugin docker-compose-v2 docker-compose
    ;;
node)
    has node ||
        install_first_of "Node, which runs the solutions in JavaScript" \
            "Node, que ejecuta las soluciones en JavaScript" 20.19 nodejs
    ;;
chromium)
    has chromium-headless-shell ||
        install_first_of "Chromium and a font, for the tests of the pages" \
            "Chromium y una fuente, para las pruebas de las páginas" \
            0 "chromium-headless-shell fonts-dejavu-core"
    ;;
postgresql)
    [ -d /usr/lib/postgresql ] ||
        install_first_of "PostgreSQL, for the tests of a shared database. Its package also starts a server" \
            "PostgreSQL, para las pruebas de una base de datos compartida. Su paquete también arranca un servidor" \
            0 postgresql
    ;;
esac

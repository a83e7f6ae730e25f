#!/bin/sh
# Makes sure that the machine has what the Makefile needs, and installs it with apt where it can.
set -eu

which_python() {
    for python in python3 python3.14 python3.13 python3.12 python3.11; do
        if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    return 1
}

apt_install() {
    command -v apt-get >/dev/null || return 0
    sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    echo "apt-get install $*"
    { $sudo apt-get update -qq && $sudo apt-get install -y -qq "$@"; } || true
}

case $1 in
which-python) which_python ;;
python)
    which_python >/dev/null || apt_install python3 python3-venv
    which_python >/dev/null || {
        echo "This needs Python 3.11 or newer, with venv. Without it, run: docker compose up -d" >&2
        echo "Hace falta Python 3.11 o posterior, con venv. Sin él, usa: docker compose up -d" >&2
        exit 1
    }
    ;;
compose)
    ! command -v docker >/dev/null || docker compose version >/dev/null 2>&1 ||
        command -v docker-compose >/dev/null || apt_install docker-compose
    ;;
node) command -v node >/dev/null || apt_install nodejs ;;
chromium) command -v chromium-headless-shell >/dev/null || apt_install --no-install-recommends chromium-headless-shell fonts-dejavu-core ;;
postgresql) [ -d /usr/lib/postgresql ] || apt_install --no-install-recommends postgresql ;;
esac

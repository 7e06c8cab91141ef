#!/usr/bin/env bash
# Runs as root in a clean tree, with the packages and the bundle beside it.
set -euo pipefail
[[ $0 == /trial/* ]] || { echo "this changes the system; use scripts/test-install" >&2 && exit 1; }
source "$(dirname "$0")/checks.sh"

kernels=/usr/share/gpujob/kernels
add() { says 'Setting up' apt-get install -y --no-install-recommends "$@"; }
apt-get update -qq
useradd --create-home ada

# The bundle needs no package.
runs_saxpy /trial/bundle/kernels ada GPUJOB_LOCAL_IDLE_SECONDS=1 /trial/bundle/bin/gpujob
says '^ok +sandbox' ada GPUJOB_LOCAL_IDLE_SECONDS=1 /trial/bundle/bin/gpujob doctor

add /trial/gpujob_*.deb
exits 3 'gpujob login INVITE' ada gpujob devices

add /trial/gpujob-server_*.deb
says '^gpujob gpujob 700$' stat --format '%U %G %a' /var/lib/gpujob
runs_saxpy $kernels ada XDG_STATE_HOME=/home/ada/packaged gpujob

# A lab, where nothing starts services. The port is the system's choice, as the network is the host's.
says 'wrote /var/lib/gpujob/gpujobd.toml' gpujobd init --host 127.0.0.1 --listen 127.0.0.1:0
gpujobd 2>/tmp/log &
daemon=$!
soon says 'listening on' cat /tmp/log
exits 1 'use sudo' ada gpujobd user add eve
says 'logged in to 127.0.0.1 as ada' ada gpujob login "$(gpujobd user add ada)"
runs_saxpy $kernels ada gpujob
says '^gpujob$' stat --format %U /proc/$daemon/task
exits 1 '^0$' grep -c . <(find /var/lib/gpujob ! -user gpujob)

add /trial/libgpujob-dev_*.deb cmake g++ make
says 'Build files' ada cmake -S /trial/consumer -B consumer
says 'Built target' ada cmake --build consumer
says '^113$' ada GPUJOB_TOKEN="$(gpujobd user token ada)" consumer/add_twice
says '^100 101 102 103 $' ada gpujob run $kernels/programs/add100.cu -- 4
kill $daemon && wait $daemon

says 'kept /var/lib/gpujob' dpkg --purge gpujob gpujob-server libgpujob-dev
says 'jobs.db' ls /var/lib/gpujob
rm -r /var/lib/gpujob /home/ada/.config
userdel --force gpujob

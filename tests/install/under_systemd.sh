#!/usr/bin/env bash
# Runs as root in a virtual machine that has booted the clean tree.
set -euo pipefail
[[ $0 == /trial/* ]] || { echo "this changes the system; use scripts/test-install" >&2 && exit 1; }
source "$(dirname "$0")/checks.sh"
exec &>/dev/console
trap '(($? == 0)) || journalctl --no-pager -u gpujobd -u gpujobd-agent -n 40' EXIT

kernels=/usr/share/gpujob/kernels
pid() { systemctl show --value -p MainPID gpujobd; }

says 'sudo gpujobd init' dpkg -i /trial/gpujob_*.deb /trial/gpujob-server_*.deb
says '^enabled' systemctl is-enabled gpujobd
exits 3 '^inactive' systemctl is-active gpujobd
says '^enabled' systemctl is-enabled gpujobd-agent
exits 3 '^inactive' systemctl is-active gpujobd-agent
says '^verified$' sh -c 'systemd-analyze verify --man=no gpujobd.service 2>&1 | grep . || echo verified'
systemd-analyze security gpujobd.service | tail -n 1

says 'sudo systemctl start gpujobd' gpujobd init --host 127.0.0.1
cp -p /var/lib/gpujob/gpujobd.toml /tmp/good.toml
echo 'lisen = 1' >>/var/lib/gpujob/gpujobd.toml
exits 1 'failed' systemctl start gpujobd
cp -p /tmp/good.toml /var/lib/gpujob/gpujobd.toml
# An emulated processor is slow.
printf '[compile]\ntimeout_seconds = 900\n[limits]\nhost_memory_bytes = "256MiB"\n' \
  >>/var/lib/gpujob/gpujobd.toml
systemctl start gpujobd
says 'logged in' ada gpujob login "$(gpujobd user add ada)"
runs_saxpy $kernels ada gpujob
says 'limits .*cgroup v2' ada gpujob doctor
says 'gpujob_jobs_total.*succeeded.* [1-9]' bash -c \
  'exec 3<>/dev/tcp/127.0.0.1/7071; printf "GET /metrics HTTP/1.0\r\n\r\n" >&3; cat <&3'

# What the unit's hardening must leave to jobs: a debugger's calls, and a JIT's memory.
mkdir -p /home/ada/empty
job() { ada env -C empty gpujob exec "$@"; }
says 'exited with 0' job -- setarch --addr-no-randomize strace true
# shellcheck disable=SC2016  # It is Perl.
says '^mapped$' job -- perl -e 'print "mapped\n" if syscall(9, 0, 4096, 7, 0x22, -1, 0) != -1'
says '^100 101 102 103 $' ada gpujob run $kernels/programs/add100.cu -- 4

# A job that takes too much ends alone.
before=$(pid)
exits 1 'host_memory_bytes' job -- tail /dev/zero
says "^$before$" pid

# After a crash, the daemon is back and has its cgroup again.
kill -KILL "$before"
restarted() { [[ $(pid) != @(0|"$before") ]] && systemctl is-active gpujobd; }
soon restarted
says 'limits .*cgroup v2' ada gpujob doctor

# An agent beside its head runs jobs under the same restrictions.
agent_pid() { systemctl show --value -p MainPID gpujobd-agent; }
says 'enrolled' gpujobd agent enrol "$(gpujobd agent add second)"
systemctl start gpujobd-agent
says '^NoNewPrivs:\s+1' cat "/proc/$(agent_pid)/status"
says '^100 101 102 103 $' ada gpujob run --device second/cpu $kernels/programs/add100.cu -- 4

# An upgrade waits for a job that has begun, and keeps its agent running meanwhile.
before=$(pid)
agent_before=$(agent_pid)
id=$(job --device second/cpu --detach -- sh -c 'sleep 60; echo finished' </dev/null 2>/dev/null)
soon says "$id.*running" ada gpujob ls
says 'waiting up to ten minutes' dpkg -i /trial/gpujob-server_*.deb
says '^active' restarted
says '^active' systemctl is-active gpujobd-agent
says '^restarted$' sh -c "[ $(agent_pid) != $agent_before ] && echo restarted"
says '^finished$' ada gpujob watch "$id"
says "job $id: succeeded" sh -c 'journalctl -u gpujobd | sed -n "/draining/,/stopping/p"'

# Removing keeps the state, and installing again takes it up.
says 'Removing' dpkg --remove gpujob-server
exits 3 'connection refused' ada gpujob ls
says '^0$' agent_pid
says 'Setting up' dpkg -i /trial/gpujob-server_*.deb
says "$id" ada gpujob ls

says 'kept /var/lib/gpujob' dpkg --purge gpujob-server
says 'jobs.db' ls /var/lib/gpujob
exits 1 '^0$' grep -c . <(find /etc -name 'gpujobd*')
echo 'the service has passed'

# shellcheck shell=bash
# What the steps of scripts/test-install share, inside the clean tree and outside it.

# says PATTERN COMMAND...: the command succeeds, and a line that it prints matches.
says() { exits 0 "$@"; }

# exits CODE PATTERN COMMAND...
exits() {
  local said status=0
  said=$("${@:3}" 2>&1 </dev/null) || status=$?
  if ((status != $1)) || ! grep -qE -- "$2" <<<"$said"; then
    printf 'FAILED: %s\nwanted status %s and /%s/; got %s and:\n%s\n' "${*:3}" "$1" "$2" $status "$said"
    exit 1
  fi
  echo "ok: ${*:3}" | cut -c -150
}

# soon COMMAND...: the command comes to succeed within five minutes.
soon() {
  local deadline=$((SECONDS + 300))
  until ("$@") &>/dev/null || ((SECONDS > deadline)); do sleep 1; done
  "$@"
}

# runs_saxpy KERNELS COMMAND...: the command is a gpujob.
runs_saxpy() {
  says '^y = 1 3 5 7$' "${@:2}" run "$1/examples/saxpy.cu" --threads 4 a=2 x=iota:4 y=ones:4 n=4 --print y
}

# For a private daemon that leaves soon after its job, and keeps its state in the current folder.
privately() {
  env XDG_STATE_HOME="$PWD/state" XDG_CONFIG_HOME="$PWD/config" GPUJOB_LOCAL_IDLE_SECONDS=2 "$@"
}

# The user of the clean tree.
ada() { runuser -u ada -- env -i -C /home/ada HOME=/home/ada PATH=/usr/bin "$@"; }

# shellcheck shell=bash disable=SC2154  # It is a part of scripts/test-install.
# The client alone, with libraries as new as Homebrew's.

# need_conda NAME PACKAGE...: in $work/NAME.
need_conda() {
  has micromamba || fail "this step needs micromamba"
  [[ -d $work/$1 ]] || micromamba create -q -y -p "$work/$1" -c conda-forge "${@:2}" >/dev/null
}

in_conda() { micromamba run -p "$work/conda" "$@"; }

configure_client() {
  need_conda conda clangxx cli11 cmake fmt libgrpc ninja openssl tomlplusplus zlib
  in_conda cmake -S "$root" -B "$work/client" -GNinja -DGPUJOB_CLIENT_ONLY=ON -DGPUJOB_UNITY=ON \
    -DGPUJOB_WERROR=ON -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
    -DCMAKE_CXX_FLAGS_RELEASE=-DNDEBUG -DCMAKE_PREFIX_PATH="$work/conda" >/dev/null
}

step_conda() {
  [[ -d $work/prefix ]] || fail "the step conda follows clone, for a server"
  configure_client
  in_conda cmake --build "$work/client" --parallel "$(cores)" >&2
  in_conda cmake --install "$work/client" --prefix "$work/client-prefix" >/dev/null
  in_conda cmake -S "$root/tests/install/consumer" -B "$work/consumer" -GNinja \
    -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
    -DCMAKE_PREFIX_PATH="$work/client-prefix;$work/conda" >/dev/null
  in_conda cmake --build "$work/consumer" >&2
  local gpujob=$work/client-prefix/bin/gpujob
  says "$work/conda/.*libgrpc" ldd "$gpujob"
  says '' diff -r -I '^.TH' "$work"/{client-,}prefix/share/man/man1
  (with_a_lab "$gpujob")
}

with_a_lab() {
  local gpujobd=("$work/prefix/bin/gpujobd" --state "$work/lab")
  rm -rf "$work/lab" config
  "${gpujobd[@]}" init --host 127.0.0.1 --listen 127.0.0.1:0 2>/dev/null
  "${gpujobd[@]}" 2>"$work/lab.log" &
  # shellcheck disable=SC2064  # It is this process that must end.
  trap "kill $! && wait $!" EXIT
  soon says 'listening on' cat "$work/lab.log"
  says 'logged in' privately "$1" login "$("${gpujobd[@]}" user add ada)"
  runs_saxpy "$root/kernels" privately "$1"
  exits 1 '"kind": "out-of-bounds"' privately "$1" run "$root/kernels/faults/past_end.cu" --json \
    --threads 1000 out=zeros:1000 n=1000
  says '^113$' env GPUJOB_TOKEN="$("${gpujobd[@]}" user token ada)" "$work/consumer/add_twice"
}

# This release of Zig has libc++ 18, the oldest that will do. Nothing is linked.
step_macos() {
  configure_client
  need_conda zig zig=0.13
  in_conda cmake --build "$work/client" --parallel "$(cores)" --target gpujob_proto_grpc >&2
  local source options=(-target aarch64-macos.14.0 -std=c++20 -O0 -g0 -fno-sanitize=all
    -fexperimental-library -DGPUJOB_VERSION='""' -I "$root" -isystem "$work/client/proto"
    -idirafter "$work/conda/include")
  grep -Po '"file": "\K[^"]*' "$work/client/compile_commands.json" | grep -v "^$work/client/proto/" |
    while read -r source; do
      ZIG_GLOBAL_CACHE_DIR=$work/zig-cache "$work/zig/bin/zig" c++ "${options[@]}" -c "$source" -o part.o
      echo "ok: ${source#"$work/client/"}"
    done
}

#pragma once

// What --help says below the options.
namespace gpujob::cli {

inline constexpr const char* kMainHelp = R"(Examples:
  gpujob run add100.cu --grid 1 --block 1024 data=iota:1024 --print data
  gpujob run saxpy.cu --threads 1e6 a=2 x=x.npy y=random:1e6 n=1e6 --save y=y.npy
  gpujob check reduce.cu --block 256 in=iota:256 out=out:1
  gpujob bench mine.cu --against reference.cu --threads 1e7 x=random:1e7 y=out:1e7 n=1e7
  gpujob run reduce.comp --grid 1 in=iota:256 out=zeros:1 --subgroup-size all
  gpujob run blur.cu image.cpp --input in.png --output out.png -- in.png out.png
  gpujob exec -- python kernel.py
  gpujob run --help

Exit codes: 0 success; 1 the code is at fault; 2 the request is wrong; 3 the service is at fault
or unreachable; 124 time limit; 130 cancelled.)";

inline constexpr const char* kValuesHelp =
    R"(Kernels are in a .cu, .cuh, .ptx or .cubin file. A compute shader is GLSL (.comp, .glsl) or SPIR-V
(.spv); it needs no --block, and has no `profile` or `debug`. Other files with a main() run as a
program, with the words after `--` as its arguments, unless a launch is given. With no file, the
words after `--` are a command, as for `gpujob exec`.

Arguments take their types from the kernel's signature, or the shader's declarations:
  2  -0.5  1e6  0xff  true             a scalar
  x.npy  x.bin  x.bin:f32              a file
  zeros:S  ones:S  iota:S  random:S    made on the server; S is 1024, 1e6 or 512x512
  out:S                                uninitialised: the kernel is expected to write all of it
  scratch:S                            zeros for the kernels' own use, which are never compared
  list:1,2,3                           given values
  null                                 a null pointer
A struct is given by its fields: m.width=2 m.elements=x.npy

Sizes and scalars may be formulas of macros, swept names and scalar arguments:
--grid 'cdiv(n,TILE)' x=random:MxK half=N/2 'tiles=(N/TILE)')";

inline constexpr const char* kRunExamples =
    R"(  gpujob run add100.cu --grid 1 --block 1024 data=iota:1024 --print data
  gpujob run saxpy.cu --threads 1e6 a=2 x=x.npy y=random:1e6 n=1e6 --save y=y.npy
  gpujob run tile.cu --kernel 'tile<float,32>' --grid 16,16 --block 32,32 -DFAST \
      in=random:512x512 out=out:512x512 --save out=out.npy --json
  gpujob run two_pass.toml --expect total=want.npy
  gpujob run mine.cu --against reference.cu --threads n x=random:n y=out:n n=1000
  gpujob run reduce.comp --grid 1 in=iota:256 out=zeros:1 --subgroup-size all
  gpujob run @transpose rows=512 columns=256
  gpujob run gemm.cu util.cpp -lcublas -- 4096 > times.csv)";

inline constexpr const char* kExecHelp =
    R"(The command follows `--`. The current folder goes with it, but for what git would ignore and what
a .gpujobignore lists. No shell reads the command.

Examples:
  gpujob exec -- make test
  gpujob exec --input data/ --output 'results/*.csv' -- python train.py --epochs 3
  gpujob exec -- sh -c 'nvcc k.cu -o k && ./k')";

inline constexpr const char* kCheckExamples =
    R"(  gpujob check reduce.cu --block 256 in=iota:256 out=out:1
  gpujob check reduce.cu --block 256 in=iota:256 out=out:1 --tool racecheck --sarif races.sarif
  gpujob check reduce.comp --grid 1 in=iota:256 out=zeros:1
  gpujob check -- python kernel.py)";

inline constexpr const char* kProfileExamples =
    R"(  gpujob profile transpose.cu --grid 32,32 --block 32,32 in=random:1024x1024 out=out:1024x1024
  gpujob profile --kernel softmax -- python model.py)";

inline constexpr const char* kBenchExamples =
    R"(  gpujob bench saxpy.cu --threads n a=2 x=random:n y=random:n n=1e7 --flops '2*n'
  gpujob bench mine.cu --against reference.cu --threads n x=random:n y=out:n n=1e7
  gpujob bench tile.cu --sweep TILE=8,16,32 --grid 'cdiv(n,TILE),cdiv(n,TILE)' --block TILE,TILE \
      in=random:nxn out=out:nxn n=4096 --csv tiles.csv --html tiles.html
  gpujob bench -- python kernel.py)";

inline constexpr const char* kDebugExamples =
    R"(  gpujob debug scale.cu --threads 1000 out=out:1000 n=1000
  gpujob debug scale.cu --threads 1000 out=out:1000 n=1000 --break 3 --thread 7 --interactive
  gpujob debug main.cu kernels.cu --break kernels.cu:12 -- 1000)";

}  // namespace gpujob::cli

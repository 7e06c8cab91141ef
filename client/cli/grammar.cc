#include "client/cli/grammar.h"

#include <fmt/format.h>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <initializer_list>
#include <span>
#include <vector>

#include "client/cli/help_text.h"
#include "common/version.h"

namespace gpujob::cli {
namespace {

// The callbacks that it leaves with the app refer to the options, and never to itself.
class Grammar {
 public:
  Grammar(CLI::App& app, Options& options) : app_(app), options_(options) {}

  void Declare() {
    app_.footer(kMainHelp);
    app_.require_subcommand(0, 1);
    app_.allow_extras();
    app_.set_version_flag("--version", fmt::format("gpujob {}", Version()), "Print the version");
    AddServerOptions(app_);
    AddRunCommands();
    AddJobCommands();
    AddCommand(Command::kDevices, "devices", "List the server's devices and tools");
    AddFlag(AddCommand(Command::kTop, "top", "Watch the GPUs, the queue and the running jobs"),
            "--once", options_.once, "Print one frame; the default where there is no terminal");
    CLI::App& examples =
        AddCommand(Command::kExamples, "examples", "List the kernels that come with the server");
    AddValue(examples, "NAME", "", options_.example, "Print this one's source");
    AddLoginCommands();
    Hide(AddCommand(Command::kDoctor, "doctor", "Check the client, the server and a tiny kernel"),
         {"--json"});
  }

 private:
  static CLI::Option* AddValue(CLI::App& app, const char* name, const char* form,
                               std::string& value, const char* help) {
    const auto store = [&value, name](const CLI::results_t& results) {
      value = Unmarked(results.back());
      // Most often a shell variable that is not set, which must not pass for a default.
      if (value.empty()) throw CLI::ValidationError(fmt::format("{} is empty", name));
      return true;
    };
    return app.add_option(name, store, help)->type_name(form)->take_last();
  }

  // An option that may be repeated, with one value each time.
  static CLI::Option* AddList(CLI::App& app, const char* name, const char* form,
                              std::vector<std::string>& values, const char* help) {
    const auto store = [&values](const CLI::results_t& results) {
      values = results;
      std::ranges::transform(values, values.begin(), Unmarked);
      return true;
    };
    return app.add_option(name, store, help)->type_name(form)->take_all();
  }

  static void AddFlag(CLI::App& app, const char* name, bool& flag, const char* help) {
    const auto raise = [&flag] { flag = true; };
    app.add_flag_callback(name, raise, help);
  }

  void AddServerOptions(CLI::App& app) {
    AddValue(app, "--server", "ADDRESS", options_.server,
             "A name, host:port or unix:PATH; default: $GPUJOB_SERVER, or your login");
    AddFlag(app, "--local", options_.local,
            "Use a private daemon on this machine; the default with no server");
    AddFlag(app, "--json", options_.json, "Print one JSON object, and no other result");
  }

  CLI::App& AddCommand(Command command, const char* name, const char* help) {
    CLI::App& app = *app_.add_subcommand(name, help)->footer("");
    app.preparse_callback([&chosen = options_.command, command](size_t) { chosen = command; });
    AddServerOptions(app);
    return app;
  }

  // For an option that the command refuses, with a reason.
  static void Hide(CLI::App& app, std::initializer_list<const char*> names) {
    for (const char* name : names) app.get_option(name)->group("");
  }

  // One that only reads or changes the list of logins.
  CLI::App& AddLoginsCommand(Command command, const char* name, const char* help) {
    CLI::App& app = AddCommand(command, name, help);
    Hide(app, {"--server", "--local", "--json"});
    return app;
  }

  CLI::App& AddJobCommand(Command command, const char* name, const char* help) {
    CLI::App& app = AddCommand(command, name, help);
    AddValue(app, "ID", "", options_.job_id, "The job, as `gpujob ls` shows it")->required();
    return app;
  }

  void AddOutputOptions(CLI::App& app) {
    AddList(app, "--print", "NAME", options_.print, "Show a buffer's values");
    AddList(app, "--save", "NAME=FILE", options_.save, "Save a buffer as .npy, or raw as .bin");
  }

  void AddDetach(CLI::App& app) {
    AddFlag(app, "--detach", options_.detach, "Print the job's id, and do not wait for it");
  }

  void AddReportOptions(CLI::App& app) {
    AddValue(app, "--sarif", "FILE", options_.sarif, "Write the findings as SARIF 2.1.0");
    AddValue(app, "--html", "FILE", options_.html, "Write the job as one web page");
    AddValue(app, "--csv", "FILE", options_.csv, "Write a benchmark or a sweep as CSV");
  }

  void AddRunCommands() {
    ModeOptions& mode = options_.run.mode;
    AddRun(Mode::kRun, "run", "Run a kernel, a shader or a program", kRunExamples);
    AddExec();

    CLI::App& check = AddRun(Mode::kCheck, "check", "Find bad accesses, races and misused barriers",
                             kCheckExamples);
    AddList(check, "--tool", "TOOL[,TOOL]", mode.tools,
            "memcheck, racecheck, synccheck or initcheck; for CUDA, and by default all");

    CLI::App& profile =
        AddRun(Mode::kProfile, "profile", "Measure kernels, line by line", kProfileExamples);
    AddFlag(profile, "--full", mode.full,
            "Put all that Nsight Compute measures in profile.ncu-rep");
    AddValue(profile, "--most-kernels", "N", mode.most_kernels,
             "How many of a program's kernels to measure; default: 10");

    AddRun(Mode::kBench, "bench", "Time kernels, alone or against others", kBenchExamples);

    CLI::App& debug =
        AddRun(Mode::kDebug, "debug", "Stop a kernel at its fault or a breakpoint", kDebugExamples);
    AddList(debug, "--break", "[FILE:]LINE", mode.breakpoints, "Stop at this line");
    AddValue(debug, "--thread", "X[,Y,Z]", mode.thread, "Break only for this thread of a block");
    AddValue(debug, "--in-block", "X[,Y,Z]", mode.block, "Break only in this block");
    AddFlag(debug, "--interactive", mode.interactive, "Take cuda-gdb commands at each stop");
  }

  CLI::App& AddRun(Mode mode, const char* name, const char* help, const char* examples) {
    CLI::App& app = AddCommand(Command::kRun, name, help);
    app.callback([&chosen = options_.run.mode.mode, mode] { chosen = mode; });
    app.footer(fmt::format("{}\n\nExamples:\n{}", kValuesHelp, examples));
    RunOptions& run = options_.run;
    const bool takes_shaders = mode != Mode::kProfile && mode != Mode::kDebug;
    const bool sweeps = mode == Mode::kRun || mode == Mode::kBench;
    AddValue(app, "FILE", "", run.source,
             takes_shaders
                 ? "A kernel's or a shader's file, a program's sources, a .toml job file, or @NAME"
                 : "A kernel's file, a program's sources, a .toml job file, or @NAME");
    AddList(app, "ARGUMENT", "", run.arguments, "NAME=VALUE by name, or a bare VALUE by position")
        ->expected(0, -1)
        ->allow_extra_args();
    AddTerms(app, takes_shaders);
    if (!sweeps) Hide(app, {"--csv"});
    AddKernelOptions(app);
    AddOptionsIf(takes_shaders, app, &Grammar::AddShaderOptions);
    AddOptionsIf(mode != Mode::kDebug, app, &Grammar::AddReferenceOptions);
    AddOptionsIf(sweeps, app, &Grammar::AddSweepOptions);
    AddOptionsIf(mode == Mode::kBench, app, &Grammar::AddBenchOptions);
    AddBuildOptions(app);
    AddProcessOptions(app);
    return app;
  }

  // Options that do not fit are there too, but hidden, so that they are refused with a reason.
  void AddOptionsIf(bool fit, CLI::App& app, void (Grammar::*add)(CLI::App&)) {
    const size_t before = app.get_options().size();
    (this->*add)(app);
    if (fit) return;
    const std::vector<CLI::Option*> options = app.get_options();
    for (CLI::Option* option : std::span(options).subspan(before)) option->group("");
  }

  void AddExec() {
    CLI::App& app = AddCommand(Command::kRun, "exec", "Run a command in a copy of this folder");
    app.footer(kExecHelp);
    AddTerms(app, /*takes_shaders=*/false);
    Hide(app, {"--csv"});
    AddProcessOptions(app);
    for (const auto add :
         {&Grammar::AddKernelOptions, &Grammar::AddShaderOptions, &Grammar::AddReferenceOptions,
          &Grammar::AddSweepOptions, &Grammar::AddBenchOptions, &Grammar::AddBuildOptions}) {
      AddOptionsIf(false, app, add);
    }
  }

  void AddTerms(CLI::App& app, bool takes_shaders) {
    RunOptions& run = options_.run;
    AddValue(app, "--device", "DEVICE", run.device,
             takes_shaders ? "cpu, cuda, cuda:N, vulkan, vulkan:N or a model; default: a GPU"
                           : "cpu, cuda, cuda:N or a model; default: a GPU");
    AddValue(app, "--timeout", "SECONDS", run.timeout,
             "Limit on the device's time; default: 60 for a kernel, else 600");
    AddFlag(app, "--exclusive", run.exclusive, "Wait to have the device alone");
    AddValue(app, "--retries", "N", run.retries, "Run again up to N times if interrupted");
    AddDetach(app);
    AddReportOptions(app);
  }

  void AddKernelOptions(CLI::App& app) {
    RunOptions& run = options_.run;
    app.option_defaults()->group("For a kernel");
    AddValue(app, "--kernel", "NAME", run.kernel,
             "Needed when the file has several; to `profile` a program, part of a name");
    AddValue(app, "--grid", "X[,Y,Z]", run.grid, "Blocks in the grid");
    AddValue(app, "--block", "X[,Y,Z]", run.block, "Threads in a block");
    AddValue(app, "--threads", "X[,Y,Z]", run.threads,
             "Derive the grid; blocks have 256 threads unless --block is given");
    AddValue(app, "--shared", "BYTES", run.shared, "Dynamic shared memory");
    AddValue(app, "--seed", "N", run.seed, "The seed of random: values; default: 0");
    AddOutputOptions(app);
    AddList(app, "--expect", "NAME=VALUE", run.expect.words,
            "Compare a buffer with a file, a list or one number");
    AddValue(app, "--rtol", "X", run.expect.rtol, "Relative tolerance; default: by the type");
    AddValue(app, "--atol", "X", run.expect.atol, "Absolute tolerance; default: by the type");
  }

  void AddShaderOptions(CLI::App& app) {
    RunOptions& run = options_.run;
    app.option_defaults()->group("For a shader, which takes a kernel's options too");
    AddValue(app, "--subgroup-size", "SIZE", run.subgroup_size,
             app.get_name() == "bench"
                 ? "4, 8, 16, 32, 64 or 128"
                 : "4, 8, 16, 32, 64, 128 or all; `all` runs at each and compares the results");
    AddValue(app, "--target-env", "VERSION", run.target_env,
             "vulkan1.0, vulkan1.1, vulkan1.2 or vulkan1.3; what to compile GLSL for");
  }

  void AddReferenceOptions(CLI::App& app) {
    LaunchOptions& launch = options_.run.against.launch;
    app.option_defaults()->group("A reference, which has from the job what is not given here");
    AddValue(app, "--against", "FILE", options_.run.against.source,
             "Compare with another kernel on the same inputs; also @NAME");
    AddValue(app, "--against-kernel", "NAME", launch.kernel, "Its kernel");
    AddValue(app, "--against-grid", "X[,Y,Z]", launch.grid, "Its blocks in the grid");
    AddValue(app, "--against-block", "X[,Y,Z]", launch.block, "Its threads in a block");
    AddValue(app, "--against-threads", "X[,Y,Z]", launch.threads, "Its threads in all");
    AddValue(app, "--against-shared", "BYTES", launch.shared, "Its dynamic shared memory");
    AddList(app, "--against-arg", "NAME=VALUE", launch.arguments, "An argument of its own");
  }

  void AddSweepOptions(CLI::App& app) {
    app.option_defaults()->group("A sweep");
    AddList(app, "--sweep", "NAME=A,B", options_.run.sweep,
            "Run at each value of a macro, an argument, or a name in formulas or --kernel");
    AddFlag(app, "--no-compare", options_.run.no_compare,
            "The points are meant to give different results");
  }

  void AddBenchOptions(CLI::App& app) {
    ModeOptions& mode = options_.run.mode;
    app.option_defaults()->group("Timing");
    AddFlag(app, "--warm", mode.warm, "Leave data in the L2 cache between runs");
    AddFlag(app, "--same-inputs", mode.same_inputs,
            "With --against, do not vary the inputs from run to run");
    AddValue(app, "--flops", "FORMULA", mode.flops, "What one run computes, such as '2*M*N*K'");
    AddValue(app, "--bytes", "FORMULA", mode.bytes,
             "What one run moves; default: each input and output once");
    AddValue(app, "--sample-seconds", "SECONDS", mode.sample_seconds,
             "Stop sampling after this long, however noisy; default: 3");
  }

  void AddBuildOptions(CLI::App& app) {
    RunOptions& run = options_.run;
    app.option_defaults()->group("Compiling");
    AddList(app, "-I", "FOLDER", run.include_dirs, "Search this folder for headers");
    AddList(app, "-D", "NAME[=VALUE]", run.defines, "Define a macro");
    AddList(app, "-l", "NAME", run.libraries, "Link a program with a library, such as cublas");
    AddList(app, "--nvcc-flag", "FLAG", run.nvcc_flags, "A compiler option, as nvcc spells it");
  }

  void AddProcessOptions(CLI::App& app) {
    ProcessOptions& process = options_.run.process;
    app.option_defaults()->group("For a program or a command");
    AddList(app, "--input", "PATH", process.inputs, "Send this file or folder, even if ignored");
    AddList(app, "--exclude", "PATTERN", process.excludes, "Do not send what this matches");
    AddList(app, "--output", "PATTERN", process.outputs, "Bring back the files that this matches");
    AddValue(app, "--stdin", "FILE", process.standard_input,
             "The job's standard input; - for this one's, however slow");
    AddList(app, "--env", "NAME[=VALUE]", process.environment,
            "Set a variable; NAME alone passes its value here");
    AddValue(app, "--gpu-memory", "SIZE", process.gpu_memory, "Wait for this much, such as 20GiB");
    app.option_defaults()->group("Options");
  }

  void AddJobCommands() {
    CLI::App& ls = AddCommand(Command::kLs, "ls", "List your newest 20 jobs");
    AddFlag(ls, "--all", options_.all, "List every job that you may see");
    AddFlag(ls, "--everyone", options_.everyone, "For an administrator: every user's newest");
    AddJobCommand(Command::kGet, "get", "Show a job as it stands");
    AddReportOptions(AddJobCommand(Command::kWatch, "watch", "Follow a job to its end"));
    CLI::App& fetch =
        AddJobCommand(Command::kFetch, "fetch", "Save a finished job's outputs, files and logs");
    AddOutputOptions(fetch);
    AddList(fetch, "--output", "PATTERN", options_.run.process.outputs,
            "Save only the files that this matches");
    AddReportOptions(AddJobCommand(Command::kReport, "report",
                                   "Write a finished job's report; default: ID.html"));
    AddJobCommand(Command::kCancel, "cancel", "Stop a job");
    CLI::App& rerun = AddJobCommand(Command::kRerun, "rerun", "Run a job again, as it was sent");
    AddOutputOptions(rerun);
    AddDetach(rerun);
    AddReportOptions(rerun);
  }

  void AddLoginCommands() {
    CLI::App& login =
        AddCommand(Command::kLogin, "login", "Join a lab's server, and use it from now on");
    Hide(login, {"--local", "--json"});
    AddList(login, "INVITE", "", options_.invite, "From its administrator; - reads standard input")
        ->required()
        ->expected(1, -1)
        ->allow_extra_args();
    AddValue(login, "--name", "NAME", options_.server_name,
             "What to call it; default: its host's name");
    AddLoginsCommand(Command::kServers, "servers", "List the servers that you have logged in to");
    AddValue(AddLoginsCommand(Command::kUse, "use", "Make one of them the default"), "NAME", "",
             options_.server_name, "As `gpujob servers` shows it")
        ->required();
    AddValue(AddLoginsCommand(Command::kLogout, "logout", "Forget one of them"), "NAME", "",
             options_.server_name, "Default: the default server");
  }

  CLI::App& app_;
  Options& options_;
};

}  // namespace

void DeclareGrammar(CLI::App& app, Options& options) { Grammar(app, options).Declare(); }

}  // namespace gpujob::cli

gpujob_library(cli
  SOURCES argument_list.cc arguments.cc check_text.cc cli.cc conclusion.cc console.cc
          daemon_process.cc debugger_prompt.cc doctor.cc documents.cc exit_code.cc expectations.cc
          finding_text.cc grammar.cc includes.cc job_commands.cc job_file.cc job_file_expectations.cc
          job_file_kernels.cc job_file_keys.cc job_file_outputs.cc job_file_settings.cc
          job_file_text.cc job_file_values.cc job_spec.cc job_text.cc json.cc limit_text.cc
          line_reader.cc list_commands.cc local_daemon.cc local_paths.cc login_commands.cc logins.cc
          mode_spec.cc npy.cc option_fit.cc option_help.cc option_values.cc options.cc outputs.cc
          palette.cc process_spec.cc process_text.cc profile_text.cc progress.cc relay.cc
          returned_files.cc run_commands.cc session.cc shown_findings.cc sources.cc
          standard_input.cc stop_text.cc table.cc tool_text.cc values.cc wait_text.cc wishes.cc
          # References, sweeps, benchmarks and the kernel library.
          bench_text.cc examples_command.cc formula.cc launch_spec.cc reference_spec.cc
          source_spec.cc sweep_spec.cc
          # Shaders.
          shader_spec.cc shader_text.cc
          # The live view.
          gpu_text.cc screen.cc top_command.cc top_text.cc
  PUBLIC gpujob_client gpujob_folder Threads::Threads
  PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus)

gpujob_program(gpujob SOURCES main.cc LIBRARIES gpujob_cli)
gpujob_manual(gpujob 1)

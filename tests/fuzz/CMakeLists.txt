# libFuzzer targets for the readers that we wrote. Seeds go in a second folder, which is only read:
#
#   cmake --preset fuzz && cmake --build build-fuzz --target fuzz_table && mkdir build-fuzz/found
#   build-fuzz/tests/fuzz/fuzz_table -max_total_time=120 build-fuzz/found tests/fuzz/seeds/table
#
# mlpfleet_fuzzer(NAME SOURCE target...) adds the program fuzz_NAME.
function(mlpfleet_fuzzer name source)
  add_executable(fuzz_${name} ${source})
  mlpfleet_target(fuzz_${name})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz_${name} PRIVATE mlpfleet ${ARGN})
endfunction()

mlpfleet_fuzzer(model_file model_file.cpp mlpfleet::model_files)
mlpfleet_fuzzer(table table.cpp nn_table mlpfleet::model_files)
mlpfleet_fuzzer(study_file study_file.cpp sim_design)

find_package(CLI11 REQUIRED)

# main.cpp only parses arguments, and optimising CLI11 would triple its compile time.
mlpfleet_module(tool_main SOURCES main.cpp LIBRARIES CLI11::CLI11)
target_compile_options(tool_main PRIVATE -O0)
target_compile_definitions(tool_main PRIVATE MLPFLEET_VERSION="${PROJECT_VERSION}")

add_executable(mlpfleet_tool
  backend_choice.cpp backends.cpp design_choice.cpp dry_run.cpp evaluate.cpp merge.cpp
  model_run.cpp network.cpp predict.cpp progress.cpp rates.cpp report.cpp results.cpp sample.cpp search.cpp
  study.cpp svb.cpp table_choice.cpp train.cpp training_data.cpp training_options.cpp)
mlpfleet_target(mlpfleet_tool)
set_target_properties(mlpfleet_tool PROPERTIES
  OUTPUT_NAME mlpfleet RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  UNITY_BUILD ${MLPFLEET_UNITY} UNITY_BUILD_BATCH_SIZE 0)
# The linker keeps the first copy of an inline function, so the optimised modules come first.
target_link_libraries(mlpfleet_tool PRIVATE
  nn_table mlpfleet::model_files tool_cluster tool_search tool_main)

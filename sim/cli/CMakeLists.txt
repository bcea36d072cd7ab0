find_package(CLI11 REQUIRED)

mlpfleet_sim_library(cli
  SOURCES
    backend_choice.cpp
    backends.cpp
    bench.cpp
    design_choice.cpp
    dry_run.cpp
    merge.cpp
    network.cpp
    interruption.cpp
    predict.cpp
    results.cpp
    study.cpp
    progress.cpp
    rates.cpp
    report.cpp
    sample.cpp
    search.cpp
    svb.cpp
    table_choice.cpp
    train.cpp
  LIBRARIES
    mlpfleet::model_files
    sim_bench
    sim_table
    sim_report
    sim_search
    sim_statistics
    sim_cluster
)

add_executable(mlpfleet_tool main.cpp)
mlpfleet_target(mlpfleet_tool)
set_target_properties(mlpfleet_tool PROPERTIES
  OUTPUT_NAME mlpfleet RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# main.cpp only parses arguments, and optimising CLI11 would triple its compile time.
target_compile_options(mlpfleet_tool PRIVATE -O0)
target_compile_definitions(mlpfleet_tool PRIVATE MLPFLEET_VERSION="${PROJECT_VERSION}")
target_link_libraries(mlpfleet_tool PRIVATE sim_cli CLI11::CLI11)

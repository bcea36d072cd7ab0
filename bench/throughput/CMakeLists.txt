find_package(nlohmann_json 3.10 REQUIRED)

mlpfleet_module(bench_throughput
  SOURCES benchmark.cpp measurement.cpp workloads.cpp
  LIBRARIES nlohmann_json::nlohmann_json)
# This only drives the library, and the JSON library is slow to optimise.
target_compile_options(bench_throughput PRIVATE -O0)

# `mlpfleet bench`.
target_sources(mlpfleet_tool PRIVATE command.cpp)
target_link_libraries(mlpfleet_tool PRIVATE bench_throughput)

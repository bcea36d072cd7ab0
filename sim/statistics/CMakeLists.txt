mlpfleet_module(sim_statistics SOURCES rates.cpp risk.cpp small_values.cpp summary.cpp
                LIBRARIES sim_scenario)
target_compile_options(sim_statistics PRIVATE -ftree-vectorize -fno-trapping-math)

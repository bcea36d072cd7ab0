find_path(NANOFLANN_INCLUDE_DIR nanoflann.hpp REQUIRED)

mlpfleet_module(sim_study
  SOURCES neighbours.cpp plan.cpp replication.cpp retraining.cpp run.cpp runner.cpp schedule.cpp
          standardising.cpp study.cpp study_summary.cpp
  LIBRARIES sim_design sim_statistics)
target_include_directories(sim_study SYSTEM PRIVATE ${NANOFLANN_INCLUDE_DIR})

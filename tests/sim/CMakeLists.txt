mlpfleet_test(sim_test
  SOURCES design_test.cpp formula_test.cpp noise_test.cpp scenario_test.cpp statistics_test.cpp
          study_test.cpp
  LIBRARIES sim_study test_helpers)

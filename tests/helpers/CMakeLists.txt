add_library(test_helpers STATIC problems.cpp reference.cpp)
mlpfleet_target(test_helpers)
set_target_properties(test_helpers PROPERTIES UNITY_BUILD ${MLPFLEET_UNITY})
target_link_libraries(test_helpers PUBLIC mlpfleet mlpfleet_support)

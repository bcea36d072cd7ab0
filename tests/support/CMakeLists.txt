add_library(test_support STATIC problems.cpp reference.cpp)
mlpfleet_target(test_support)
set_target_properties(test_support PROPERTIES UNITY_BUILD ${MLPFLEET_UNITY})
target_link_libraries(test_support PUBLIC mlpfleet)

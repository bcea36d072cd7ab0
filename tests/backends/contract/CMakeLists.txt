add_library(contract_tests OBJECT subject.cpp fleet_test.cpp operations_test.cpp
            trainer_test.cpp training_test.cpp)
mlpfleet_target(contract_tests)
set_target_properties(contract_tests PROPERTIES UNITY_BUILD ${MLPFLEET_UNITY})
target_compile_options(contract_tests PRIVATE -O0)
target_link_libraries(contract_tests PUBLIC test_helpers GTest::gmock)

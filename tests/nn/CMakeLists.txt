set(sources c_api_test.cpp c_api_training_test.cpp columns_test.cpp ensemble_test.cpp fit_test.cpp
            model_file_test.cpp network_test.cpp reference_test.cpp train_options_test.cpp train_test.cpp)
set(libraries mlpfleet::model_files test_helpers)
if(MLPFLEET_BUILD_TOOL)
  list(APPEND sources table_inputs_test.cpp table_test.cpp)
  list(APPEND libraries nn_table)
endif()
mlpfleet_test(nn_test SOURCES ${sources} LIBRARIES ${libraries})

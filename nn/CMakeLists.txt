target_include_directories(mlpfleet PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_definitions(mlpfleet PRIVATE MLPFLEET_LIBRARY_VERSION="${PROJECT_VERSION}")

# Each group compiles as one unit, and a program that uses no C call links none of them.
set(cpp_sources column_plan.cpp encoded_task.cpp encoder.cpp ensemble.cpp evaluation.cpp failure.cpp
                fit.cpp held_out.cpp labels.cpp model.cpp network.cpp predict.cpp preparation.cpp
                ramps.cpp reach.cpp rounding.cpp scaling.cpp split.cpp task_checks.cpp train.cpp
                weighted_samples.cpp)
set(c_api_sources c_api/backend.cpp c_api/conversions.cpp c_api/models.cpp c_api/trainer.cpp
                  c_api/training.cpp)
target_sources(mlpfleet PRIVATE ${cpp_sources} ${c_api_sources} categories.cpp cells.cpp column_kinds.cpp)
set_target_properties(mlpfleet PROPERTIES UNITY_BUILD ${MLPFLEET_UNITY} UNITY_BUILD_MODE GROUP)
set_source_files_properties(${cpp_sources} TARGET_DIRECTORY mlpfleet PROPERTIES UNITY_GROUP nn)
set_source_files_properties(${c_api_sources} TARGET_DIRECTORY mlpfleet PROPERTIES UNITY_GROUP c_api)

if(MLPFLEET_MODEL_FILES)
  add_subdirectory(model_files)
endif()

find_package(nlohmann_json 3.10 REQUIRED)

set(files ${PROJECT_SOURCE_DIR}/support/files.cpp)
add_library(mlpfleet_model_files c_api.cpp dense_layers.cpp model_file.cpp safetensors.cpp ${files})
# As an object of its own, it does not collide with the copy in mlpfleet_support.
set_source_files_properties(${files} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_library(mlpfleet::model_files ALIAS mlpfleet_model_files)
mlpfleet_target(mlpfleet_model_files)
set_target_properties(mlpfleet_model_files PROPERTIES UNITY_BUILD ${MLPFLEET_UNITY})
# Only headers of about a kilobyte pass through the JSON library, whose optimisation is slow.
target_compile_options(mlpfleet_model_files PRIVATE -O1)
target_link_libraries(mlpfleet_model_files
  PUBLIC mlpfleet
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

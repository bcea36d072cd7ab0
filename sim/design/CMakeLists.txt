find_package(tomlplusplus REQUIRED)

# Compiles FOLDER/*.toml into the program, so that it needs no file beside it.
function(embed_toml folder)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.toml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(items "")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    file(READ ${file} text)
    string(APPEND items "{\"${name}\", R\"toml(${text})toml\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${folder}.inc CONTENT "@items@" @ONLY)
endfunction()
embed_toml(presets)
embed_toml(scenarios)

mlpfleet_module(sim_design
  SOURCES design.cpp document.cpp draft.cpp fields.cpp study_file.cpp sweep.cpp writing.cpp
  LIBRARIES sim_formula sim_scenario sim_statistics)
target_link_libraries(sim_design PRIVATE tomlplusplus::tomlplusplus)
target_include_directories(sim_design PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# Nothing here runs for more than milliseconds, and optimising doubles the time to compile it.
target_compile_options(sim_design PRIVATE -O0)

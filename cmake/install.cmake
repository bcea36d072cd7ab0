# What `cmake --install` and CPack put in place.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# mlpfleet_install_library(TARGET NAME) installs a library as mlpfleet::NAME, and its shared form as
# mlpfleet::NAME_shared. A static library's shared form is linked from the same objects.
function(mlpfleet_install_library target name)
  set(shared ${target}_shared)
  if(BUILD_SHARED_LIBS)
    add_library(${shared} INTERFACE)
    target_link_libraries(${shared} INTERFACE ${target})
    set(versioned ${target})
  else()
    add_library(${shared} SHARED $<TARGET_OBJECTS:${target}>)
    mlpfleet_target(${shared})
    set_target_properties(${shared} PROPERTIES OUTPUT_NAME ${target} LINKER_LANGUAGE CXX)
    if(target STREQUAL mlpfleet)
      # For what the static library links. Its own objects are all here already.
      target_link_libraries(${shared} PRIVATE mlpfleet)
    else()
      target_link_libraries(${shared} PUBLIC mlpfleet_shared)
    endif()
    target_include_directories(${shared} INTERFACE
      $<TARGET_PROPERTY:mlpfleet,INTERFACE_INCLUDE_DIRECTORIES>)
    set(versioned ${shared})
  endif()
  add_library(mlpfleet::${name}_shared ALIAS ${shared})

  # Until 1.0, a minor release may change the binary interface.
  set_target_properties(${versioned} PROPERTIES
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH $ORIGIN)
  if(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
    target_link_options(${versioned} PRIVATE
      LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  endif()
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  set_target_properties(${shared} PROPERTIES EXPORT_NAME ${name}_shared)
  install(TARGETS ${target} ${shared} EXPORT mlpfleet INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

  configure_file(cmake/${target}.pc.in ${target}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${target}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# What a program that links the static library needs beside it, for CMake and for pkg-config.
get_target_property(linked mlpfleet LINK_LIBRARIES)
set(static_packages Threads)
set(static_flags "-lstdc++ -lm -pthread -ldl")
if(linked MATCHES CUDA::)
  list(APPEND static_packages CUDAToolkit)
  find_package(CUDAToolkit QUIET)
  string(APPEND static_flags " -L${CUDAToolkit_LIBRARY_DIR} -lcudart_static -lrt")
endif()
file(RELATIVE_PATH libdir_to_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})

mlpfleet_install_library(mlpfleet mlpfleet)
if(MLPFLEET_MODEL_FILES)
  mlpfleet_install_library(mlpfleet_model_files model_files)
endif()
install(DIRECTORY support/include/ kernels/include/ backends/include/ nn/include/ TYPE INCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/mlpfleet)
install(EXPORT mlpfleet NAMESPACE mlpfleet:: FILE mlpfleet-targets.cmake DESTINATION ${package_dir})
configure_file(cmake/mlpfleet-config.cmake.in mlpfleet-config.cmake @ONLY)
# Source that was written for an earlier release compiles with this one.
write_basic_package_version_file(mlpfleet-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/mlpfleet-config.cmake
              ${PROJECT_BINARY_DIR}/mlpfleet-config-version.cmake DESTINATION ${package_dir})

if(MLPFLEET_BUILD_TOOL)
  if(BUILD_SHARED_LIBS)
    file(RELATIVE_PATH bindir_to_libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(mlpfleet_tool PROPERTIES INSTALL_RPATH $ORIGIN/${bindir_to_libdir})
  endif()
  install(TARGETS mlpfleet_tool)
  # The command has these compiled in. The copies are for reading, and to start a study file from.
  install(DIRECTORY sim/design/presets sim/design/scenarios
          DESTINATION ${CMAKE_INSTALL_DATADIR}/mlpfleet)
endif()
install(FILES LICENSE TYPE DOC)
install(FILES README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs examples TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  if(EXISTS /etc/debian_version)
    list(APPEND CPACK_GENERATOR DEB)
  endif()
  set(CPACK_PACKAGE_VENDOR "The mlpfleet contributors")
  set(CPACK_PACKAGE_CONTACT "${CPACK_PACKAGE_VENDOR}")
  set(CPACK_PACKAGE_DESCRIPTION "The mlpfleet command, and the library for C and C++.")
  set(CPACK_PACKAGE_FILE_NAME mlpfleet-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build[^/]*|results|dist|[.]git)/")
  include(CPack)
endif()

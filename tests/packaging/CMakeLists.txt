# Installs what is built already, and uses it from outside. The other scripts go further,
# by hand.
add_test(NAME Packaging.TheExamplesRunAgainstTheInstalledLibrary
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_BINARY_DIR})
set_tests_properties(Packaging.TheExamplesRunAgainstTheInstalledLibrary PROPERTIES ENVIRONMENT
  "CMAKE=${CMAKE_COMMAND};CMAKE_GENERATOR=${CMAKE_GENERATOR};CXX=${CMAKE_CXX_COMPILER}")

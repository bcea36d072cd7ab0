# from_scratch.sh and toolchains.sh go further, by hand.
set(tests Packaging.TheExamplesRunAgainstTheInstalledLibrary)
add_test(NAME ${tests} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh ${PROJECT_BINARY_DIR})
if(TARGET fingerprint)
  add_test(NAME Packaging.AParentsFlagsChangeNoBits
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/parent.sh $<TARGET_FILE:fingerprint>)
  list(APPEND tests Packaging.AParentsFlagsChangeNoBits)
endif()
set_tests_properties(${tests} PROPERTIES COST 100 ENVIRONMENT
  "CMAKE=${CMAKE_COMMAND};CMAKE_GENERATOR=${CMAKE_GENERATOR};CXX=${CMAKE_CXX_COMPILER}")

find_package(Boost CONFIG REQUIRED)

mlpfleet_module(sim_scenario
  SOURCES boxes.cpp density.cpp description.cpp envelope.cpp scenario.cpp noise.cpp
  LIBRARIES sim_formula)
target_link_libraries(sim_scenario PRIVATE Boost::headers)

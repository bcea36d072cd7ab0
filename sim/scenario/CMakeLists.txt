mlpfleet_module(sim_scenario
  SOURCES boxes.cpp density.cpp description.cpp envelope.cpp scenario.cpp stream.cpp
  LIBRARIES sim_formula)

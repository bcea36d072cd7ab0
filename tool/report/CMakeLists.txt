mlpfleet_module(tool_report
  SOURCES comparison_report.cpp risk_report.cpp
          estimate.cpp figure.cpp gnuplot.cpp network_figures.cpp page.cpp rate_figures.cpp
          report.cpp run_risks.cpp small_value_figure.cpp summary_table.cpp sweep_figures.cpp
          tables.cpp
  LIBRARIES nn_table tool_store)
# This code only puts text together, and optimising it would double its compile time.
target_compile_options(tool_report PRIVATE -O0)

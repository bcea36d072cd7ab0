mlpfleet_module(tool_search SOURCES search.cpp summary.cpp tpe.cpp trial_store.cpp
                LIBRARIES tool_report)
# The time goes into the trainings, and optimising this code would double its compile time.
target_compile_options(tool_search PRIVATE -O0)

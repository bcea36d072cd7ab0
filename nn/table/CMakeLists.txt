find_package(Boost CONFIG REQUIRED)
find_package(Iconv REQUIRED)
find_library(MLPFLEET_UTF8PROC utf8proc REQUIRED)

# The library does not export these. As objects of their own, they do not collide with its copies.
set(shared_sources ../categories.cpp ../cells.cpp ../column_kinds.cpp)
set_source_files_properties(${shared_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
mlpfleet_module(nn_table
  SOURCES csv_writer.cpp decimal_marks.cpp inputs.cpp layout.cpp records.cpp summary_rows.cpp
          table.cpp table_reader.cpp targets.cpp unicode.cpp ${shared_sources})
target_link_libraries(nn_table PRIVATE Boost::headers Iconv::Iconv PUBLIC ${MLPFLEET_UTF8PROC})

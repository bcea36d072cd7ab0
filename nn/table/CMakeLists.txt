find_package(Boost CONFIG REQUIRED)
find_package(Iconv REQUIRED)
find_library(MLPFLEET_UTF8PROC utf8proc REQUIRED)

mlpfleet_module(nn_table
  SOURCES bookkeeping.cpp csv_writer.cpp decimal_marks.cpp encoding.cpp layout.cpp numbers.cpp
          records.cpp samples.cpp table.cpp)
target_link_libraries(nn_table PRIVATE Boost::headers Iconv::Iconv ${MLPFLEET_UTF8PROC})

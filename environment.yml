# What ./run needs to build and test, on any Linux and without root; see the README. For the CUDA backend,
# load your site's toolkit too, or add cuda-nvcc and libcublas-dev to the command that creates this.
name: mlpfleet
channels: [conda-forge]
dependencies:
  # To build the command.
  - gcc>=16
  - gxx>=16
  - cmake>=4.4
  - ninja
  - pkg-config
  - cli11
  - fmt
  - libboost-devel
  - libsqlite
  - libutf8proc
  - muparser
  - nanoflann
  - nlohmann_json
  - openblas
  - sleef
  - sqlitecpp
  - tomlplusplus
  # To draw the figures.
  - gnuplot
  # For the Python module. The NumPy that pip brings would load the system's older C++ library.
  - numpy
  - pip
  - python
  - scikit-learn
  # For ./run test.
  - benchmark
  - gtest
  - simde

#include "backends/openblas/library.hpp"

#include <sstream>
#include <stdexcept>

#include "support/shared_library.hpp"

namespace mlpfleet::backends {
namespace {

OpenBlas load() {
  try {
    const support::SharedLibrary library("libopenblas.so.0");
    std::string product;
    std::string version;
    std::istringstream(library.find<char*()>("openblas_get_config")()) >> product >> version;
    const std::string core = library.find<char*()>("openblas_get_corename")();
    return {.description = product + " " + version + " with its " + core + " kernels",
            .sgemm = library.find<decltype(cblas_sgemm)>("cblas_sgemm"),
            .sgemv = library.find<decltype(cblas_sgemv)>("cblas_sgemv"),
            .set_threads = library.find<void(int)>("openblas_set_num_threads")};
  } catch (const std::runtime_error& error) {
    return {.failure = error.what()};
  }
}

}  // namespace

const OpenBlas& openblas() {
  static const OpenBlas library = load();
  return library;
}

}  // namespace mlpfleet::backends

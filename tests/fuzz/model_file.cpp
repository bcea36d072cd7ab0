// Any bytes are refused with `InvalidInput`, or are a model that can be saved, read again and
// applied.

#include "mlpfleet/model_file.hpp"

#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "mlpfleet/error.hpp"
#include "mlpfleet/predict.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace mlpfleet;
  static const auto backend = make_backend("portable", {.threads = 1});
  Model model;
  try {
    model = decode_model({reinterpret_cast<const char*>(data), size});
  } catch (const InvalidInput&) {
    return 0;
  }
  if (decode_model(encode_model(model)) != model) std::abort();

  const std::vector<Column> columns(model.columns(), {"", {"1", "NA"}});
  std::vector<double> rows(columns.size(), 0);
  if (!model.encodings.empty()) rows.resize(2 * columns.size(), 1);
  try {
    for (const double output : predict(*backend, model, rows, columns)) {
      if (!std::isfinite(output)) std::abort();
    }
  } catch (const InvalidInput&) {  // Its weights may overflow.
  }
  return 0;
}

#pragma once

// The safetensors container: the length of a JSON header in 8 bytes, that header, then the tensors.

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace mlpfleet::nn {

struct Tensor {
  std::string dtype;  ///< "F32", "I32", ...
  std::vector<std::size_t> shape;
  std::string_view bytes;  ///< Borrowed, and not aligned.

  /// Each throws `InvalidInput` unless the bytes are a whole tensor of its type and this shape.
  /// `floats` also converts from half, bfloat and double precision.
  [[nodiscard]] std::vector<float> floats() const;
  [[nodiscard]] std::vector<std::int32_t> integers() const;
};

struct TensorFile {
  std::map<std::string, Tensor> tensors;
  std::map<std::string, std::string> metadata;
};

bool starts_as_tensors(std::string_view bytes);

/// The tensors point into `bytes`. Anything malformed throws `InvalidInput`.
TensorFile decode_tensors(std::string_view bytes);

std::string encode_tensors(const TensorFile& file);

}  // namespace mlpfleet::nn

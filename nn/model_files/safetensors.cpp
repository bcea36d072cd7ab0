#include "nn/model_files/safetensors.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "mlpfleet/model_file.hpp"
#include "nn/model_files/json.hpp"
#include "support/require.hpp"

namespace mlpfleet::nn {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

constexpr std::size_t kLengthBytes = sizeof(std::uint64_t);
constexpr const char* kMetadataKey = "__metadata__";

template <class Element>
std::vector<Element> elements_of(const Tensor& tensor, const std::string& dtype) {
  if (tensor.dtype != dtype) {
    throw InvalidInput("its tensors must be " + dtype + ", not " + quoted_excerpt(tensor.dtype));
  }
  std::size_t bytes = sizeof(Element);
  bool overflow = false;
  for (const std::size_t extent : tensor.shape) {
    overflow |= __builtin_mul_overflow(bytes, extent, &bytes);
  }
  require(!overflow && bytes == tensor.bytes.size(), "a tensor's size does not match its shape");
  std::vector<Element> elements(bytes / sizeof(Element));
  std::copy_n(tensor.bytes.data(), bytes, reinterpret_cast<char*>(elements.data()));
  return elements;
}

/// IEEE's half precision: a sign, five bits of exponent and ten of fraction.
float from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int digits = (bits & 1023) + (exponent > 0 ? 1024 : 0);
  const float size = exponent == 31
                         ? kUnbounded
                         : std::ldexp(static_cast<float>(digits), std::max(exponent, 1) - 25);
  return bits >> 15 != 0 ? -size : size;
}

float from_bfloat(std::uint16_t bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

std::vector<std::size_t> sizes_of(const Json& list) {
  const auto is_size = [](const Json& item) { return item.is_number_unsigned(); };
  require(list.is_array() && std::all_of(list.begin(), list.end(), is_size),
          "a tensor's shape and offsets must be lists of whole numbers");
  return list.get<std::vector<std::size_t>>();
}

TensorFile index_tensors(const Json& header, std::string_view data) {
  TensorFile file;
  std::vector<std::pair<std::size_t, std::size_t>> extents;
  for (const auto& [name, entry] : header.get_ref<const Json::object_t&>()) {
    if (name == kMetadataKey) {
      if (!entry.is_null()) entry.get_to(file.metadata);
      continue;
    }
    const std::vector<std::size_t> offsets = sizes_of(entry.at("data_offsets"));
    require(offsets.size() == 2 && offsets[0] <= offsets[1], "a tensor's offsets are malformed");
    require(offsets[1] <= data.size(), "it is cut short");
    extents.emplace_back(offsets[0], offsets[1]);
    file.tensors[name] = {entry.at("dtype").get<std::string>(), sizes_of(entry.at("shape")),
                          data.substr(offsets[0], offsets[1] - offsets[0])};
  }
  std::sort(extents.begin(), extents.end());
  std::size_t covered = 0;
  for (const auto& [begin, end] : extents) {
    require(begin == covered, "its tensors overlap or leave a gap");
    covered = end;
  }
  require(covered == data.size(), "it has bytes after its last tensor");
  return file;
}

}  // namespace

std::vector<float> Tensor::floats() const {
  const auto converted = [](const auto& elements, const auto& convert) {
    std::vector<float> values(elements.size());
    std::ranges::transform(elements, values.begin(), convert);
    return values;
  };
  if (dtype == "F32") return elements_of<float>(*this, dtype);
  if (dtype == "F16") return converted(elements_of<std::uint16_t>(*this, dtype), from_half);
  if (dtype == "BF16") return converted(elements_of<std::uint16_t>(*this, dtype), from_bfloat);
  if (dtype == "F64") {
    return converted(elements_of<double>(*this, dtype),
                     [](double value) { return static_cast<float>(value); });
  }
  throw InvalidInput("its tensors must be F32, F16, BF16 or F64, not " + quoted_excerpt(dtype));
}

std::vector<std::int32_t> Tensor::integers() const {
  return elements_of<std::int32_t>(*this, "I32");
}

bool starts_as_tensors(std::string_view bytes) {
  return bytes.size() > kLengthBytes && bytes[kLengthBytes - 1] == 0 && bytes[kLengthBytes] == '{';
}

TensorFile decode_tensors(std::string_view bytes) {
  require(starts_as_tensors(bytes), "it is not a safetensors file");
  std::uint64_t header_bytes = 0;
  std::memcpy(&header_bytes, bytes.data(), kLengthBytes);
  bytes.remove_prefix(kLengthBytes);
  require_between("the bytes of its header", header_bytes, 2, kMaxModelHeaderBytes);
  require(header_bytes <= bytes.size(), "it is cut short");
  try {
    return index_tensors(parse_json(bytes.substr(0, header_bytes)), bytes.substr(header_bytes));
  } catch (const Json::exception& error) {
    throw InvalidInput("its header is malformed: " + quoted_excerpt(error.what()));
  }
}

std::string encode_tensors(const TensorFile& file) {
  Json header = Json::object();
  if (!file.metadata.empty()) header[kMetadataKey] = file.metadata;
  std::size_t offset = 0;
  for (const auto& [name, tensor] : file.tensors) {
    const std::size_t end = offset + tensor.bytes.size();
    header[name] = {
        {"dtype", tensor.dtype}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8,
              ' ');  // Aligns the tensors, for readers that map the file.
  const std::uint64_t header_bytes = text.size();
  require_between("the bytes of a model's header", header_bytes, 2, kMaxModelHeaderBytes);

  std::string bytes(reinterpret_cast<const char*>(&header_bytes), kLengthBytes);
  bytes.reserve(kLengthBytes + header_bytes + offset);
  bytes += text;
  for (const auto& entry : file.tensors) bytes += entry.second.bytes;
  return bytes;
}

}  // namespace mlpfleet::nn

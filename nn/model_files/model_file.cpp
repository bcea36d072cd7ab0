#include "mlpfleet/model_file.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "nn/model_files/dense_layers.hpp"
#include "nn/model_files/json.hpp"
#include "nn/model_files/safetensors.hpp"
#include "support/files.hpp"
#include "support/require.hpp"

namespace mlpfleet {
namespace {

using nn::Json;
using Metadata = std::map<std::string, std::string>;

constexpr const char* kVersionKey = "mlpfleet_format";
constexpr std::array kVersions = {"1", "2"};
constexpr const char* kChecksumKey = "checksum";
/// Of the metadata that a reader of format 1 may pass over, and so would not hash.
constexpr const char* kColumnsChecksumKey = "columns_checksum";
constexpr std::size_t kRampFloats = 5;
/// By `LabelType`.
constexpr std::array kLabelTypes = {"text", "integer", "real", "boolean"};

/// Visits the metadata whose values are JSON lists, with their keys.
void for_each_list(auto& model, auto&& visit) {
  visit("inputs", model.input_names);
  visit("outputs", model.output_names);
  visit("input_mean", model.input_scaling.mean);
  visit("input_scale", model.input_scaling.scale);
  visit("output_mean", model.output_scaling.mean);
  visit("output_scale", model.output_scaling.scale);
  visit("quantiles", model.network.shape.quantiles);
}

/// Each of these is a JSON list with an entry for each column.
void for_each_part_of_encodings(auto&& visit) {
  visit("medians", &ColumnEncoding::median, true);
  visit("categories", &ColumnEncoding::categories, false);
  visit("spare_inputs", &ColumnEncoding::has_spare, false);
}

std::string tensor_name(int layer, const char* part) {
  return "layers." + std::to_string(layer) + "." + part;
}

std::string_view bytes_of(const auto& values) {
  return {reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes()};
}

/// 64-bit FNV-1a.
class Checksum {
 public:
  void add(std::string_view bytes) {
    for (const unsigned char byte : bytes) hash_ = (hash_ ^ byte) * 0x100000001b3U;
  }
  void add(const Metadata& metadata, const char* key) {
    if (metadata.contains(key)) add(metadata.at(key));
  }
  [[nodiscard]] std::string text() const { return std::to_string(hash_); }

 private:
  std::uint64_t hash_ = 0xcbf29ce484222325U;
};

/// Other tools may add keys, so only our own count.
std::string checksum(const Metadata& metadata, const Model& model) {
  Checksum sum;
  for (const char* key : {"task", "label_type", "output_bound", "huber_delta"})
    sum.add(metadata, key);
  for_each_list(model, [&](const char* key, const auto& /*list*/) { sum.add(metadata, key); });
  sum.add(bytes_of(model.network.parameters));
  for (const std::vector<float>& member : model.other_members) sum.add(bytes_of(member));
  sum.add(bytes_of(model.ramps));
  return sum.text();
}

std::string columns_checksum(const Metadata& metadata) {
  Checksum sum;
  for_each_part_of_encodings(
      [&](const char* key, auto /*part*/, bool /*is_in_format_1*/) { sum.add(metadata, key); });
  sum.add(metadata, "targets");
  sum.add(metadata, "numbered_columns");
  return sum.text();
}

void describe_columns(const Model& model, bool is_format_2, Metadata& metadata) {
  if (model.encodings.empty() && model.target_names.empty() && model.numbered_columns == 0) return;
  if (model.numbered_columns > 0)
    metadata["numbered_columns"] = std::to_string(model.numbered_columns);
  if (!model.target_names.empty()) metadata["targets"] = Json(model.target_names).dump();
  for_each_part_of_encodings([&](const char* key, auto part, bool is_in_format_1) {
    Json list = Json::array();
    for (const ColumnEncoding& encoding : model.encodings) list.push_back(encoding.*part);
    if (!list.empty() && (is_in_format_1 || is_format_2)) metadata[key] = list.dump();
  });
  metadata[kColumnsChecksumKey] = columns_checksum(metadata);
}

Metadata describe(const Model& model) {
  const Shape& shape = model.network.shape;
  const bool is_format_2 = !std::ranges::all_of(model.encodings, &ColumnEncoding::is_plain) ||
                           !model.ramps.empty() || !model.other_members.empty();
  Metadata metadata{{kVersionKey, kVersions[is_format_2 ? 1 : 0]},
                    {"task", kTaskNames[static_cast<int>(task_of(shape.loss))]}};
  if (model.label_type != LabelType::text) {
    metadata["label_type"] = kLabelTypes[static_cast<int>(model.label_type)];
  }
  if (shape.output_bound != kUnbounded) metadata["output_bound"] = Json(shape.output_bound).dump();
  if (shape.loss == Loss::huber) metadata["huber_delta"] = Json(shape.huber_delta).dump();
  for_each_list(model, [&](const char* key, const auto& list) {
    if (!list.empty()) metadata[key] = Json(list).dump();
  });
  metadata[kChecksumKey] = checksum(metadata, model);
  describe_columns(model, is_format_2, metadata);
  return metadata;
}

/// The place of a key's value among `choices`; the first if the key is absent.
int read_choice(const Metadata& metadata, const char* key, std::span<const char* const> choices) {
  if (!metadata.contains(key)) return 0;
  const auto found = std::find(choices.begin(), choices.end(), metadata.at(key));
  if (found != choices.end()) return static_cast<int>(found - choices.begin());
  throw InvalidInput(std::string("its ") + key + " " + nn::quoted_excerpt(metadata.at(key)) +
                     " is unknown");
}

void read_metadata(const Metadata& metadata, Model& model) {
  const auto read_json = [&](const char* key, auto& value) {
    try {
      if (metadata.contains(key)) nn::parse_json(metadata.at(key)).get_to(value);
    } catch (const Json::exception&) {
      throw InvalidInput(std::string("its metadata ") + key + " is malformed");
    }
  };
  model.label_type = static_cast<LabelType>(read_choice(metadata, "label_type", kLabelTypes));
  read_json("output_bound", model.network.shape.output_bound);
  read_json("huber_delta", model.network.shape.huber_delta);
  for_each_list(model, read_json);
  read_json("targets", model.target_names);
  double numbered = 0;
  read_json("numbered_columns", numbered);
  require(numbered >= 0 && numbered <= INT32_MAX, "its metadata numbered_columns is malformed");
  model.numbered_columns = static_cast<int>(numbered);
  for_each_part_of_encodings(
      [&]<class Part>(const char* key, Part ColumnEncoding::* part, bool /*is_in_format_1*/) {
        std::vector<Part> list;
        read_json(key, list);
        if (list.empty()) return;
        require_between("the number of columns", list.size(), 1, kMaxWidth);
        if (model.encodings.empty()) model.encodings.resize(list.size());
        require_count(key, list.size(), model.encodings.size());
        for (std::size_t column = 0; column < list.size(); ++column)
          model.encodings[column].*part = std::move(list[column]);
      });
}

/// Takes an ensemble's own tensors out of the file.
Model tensors_as_model(nn::TensorFile& file) {
  const auto take = [&](const char* name) {
    const auto node = file.tensors.extract(name);
    return node ? node.mapped() : nn::Tensor{"F32", {0}, {}};
  };
  const std::vector<float> members = take("other_members").floats();
  const std::vector<float> ramps = take("ramps").floats();
  Model model{nn::network_in(file)};

  const std::size_t size = model.network.parameters.size();
  require(members.size() % size == 0 && ramps.size() % kRampFloats == 0,
          "its members or its ramps are incomplete");
  for (std::size_t at = 0; at < members.size(); at += size)
    model.other_members.emplace_back(&members[at], members.data() + at + size);
  for (std::size_t at = 0; at < ramps.size(); at += kRampFloats) {
    const float input = ramps[at];
    require(input >= 0 && input < kMaxWidth && input == std::trunc(input), "a ramp names no input");
    model.ramps.push_back(
        {static_cast<int>(input), ramps[at + 1], ramps[at + 2], ramps[at + 3], ramps[at + 4]});
  }
  return model;
}

/// The file's own word counts, and then the caller's.
TaskKind task_in(const Metadata& metadata, std::optional<TaskKind> given, int outputs) {
  if (!metadata.contains("task")) {
    return given.value_or(outputs == 1 ? TaskKind::regression : TaskKind::classification);
  }
  const auto stated = static_cast<TaskKind>(read_choice(metadata, "task", kTaskNames));
  if (given.value_or(stated) == stated) return stated;
  throw InvalidInput("it says that its task is " + metadata.at("task"));
}

/// One logit z stands for two classes, as the softmax of (0, z) is its logistic function.
void add_reference_class(Network& network) {
  const int last = network.shape.layers() - 1;
  std::vector<float>& parameters = network.parameters;
  parameters.insert(parameters.end() - 1, 0);
  parameters.insert(
      parameters.begin() + static_cast<std::ptrdiff_t>(network.shape.weight_offset(last)),
      network.shape.widths[last], 0);
  network.shape.widths.back() = 2;
}

}  // namespace

void check_names(std::span<const std::string> names) {
  for (const std::string& name : names) {
    try {
      static_cast<void>(Json(name).dump());
    } catch (const Json::type_error&) {
      throw InvalidInput("the name " + nn::quoted_excerpt(name) + " is not text in UTF-8");
    }
  }
}

std::string encode_model(const Model& model) {
  check(model);
  check_names(model.input_names);
  check_names(model.output_names);
  check_names(model.target_names);
  for (const ColumnEncoding& encoding : model.encodings) check_names(encoding.categories);
  const Shape& shape = model.network.shape;
  nn::TensorFile file{.metadata = describe(model)};
  for (int layer = 0; layer < shape.layers(); ++layer) {
    const std::size_t inputs = shape.widths[layer];
    const std::size_t outputs = shape.widths[layer + 1];
    const float* const weights = &model.network.parameters[shape.weight_offset(layer)];
    file.tensors[tensor_name(layer, "weight")] = {
        "F32", {outputs, inputs}, bytes_of(std::span(weights, outputs * inputs))};
    file.tensors[tensor_name(layer, "bias")] = {
        "F32", {outputs}, bytes_of(std::span(weights + outputs * inputs, outputs))};
  }
  std::vector<float> members;
  for (const std::vector<float>& member : model.other_members)
    members.insert(members.end(), member.begin(), member.end());
  if (!members.empty())
    file.tensors["other_members"] = {
        "F32", {model.other_members.size(), shape.parameter_count()}, bytes_of(members)};
  std::vector<float> ramps;
  for (const auto& [input, low, high, centre, slope] : model.ramps)
    ramps.insert(ramps.end(), {static_cast<float>(input), low, high, centre, slope});
  if (!ramps.empty())
    file.tensors["ramps"] = {"F32", {model.ramps.size(), kRampFloats}, bytes_of(ramps)};
  return nn::encode_tensors(file);
}

Model decode_model(std::string_view bytes, std::optional<TaskKind> task) {
  nn::TensorFile file = nn::decode_tensors(bytes);
  const Metadata& metadata = file.metadata;
  const bool ours = metadata.contains(kVersionKey);
  if (ours && std::ranges::find(kVersions, metadata.at(kVersionKey)) == kVersions.end()) {
    throw InvalidInput("its format " + nn::quoted_excerpt(metadata.at(kVersionKey)) +
                       " needs a newer release of mlpfleet");
  }
  Model model = tensors_as_model(file);
  read_metadata(metadata, model);
  if (ours && metadata.contains(kChecksumKey)) {
    const auto of_columns = metadata.find(kColumnsChecksumKey);
    const std::string stated =
        of_columns == metadata.end() ? Checksum().text() : of_columns->second;
    require(metadata.at(kChecksumKey) == checksum(metadata, model) &&
                stated == columns_checksum(metadata),
            "it is damaged: it does not match its checksum (if you changed it on "
            "purpose, remove \"checksum\" from its metadata)");
  }
  Shape& shape = model.network.shape;
  shape.loss = usual_loss(task_in(metadata, task, shape.outputs()));
  if (shape.is_classifier() && shape.outputs() == 1) add_reference_class(model.network);
  if (!shape.is_classifier() && metadata.contains("huber_delta")) shape.loss = Loss::huber;
  if (!shape.is_classifier() && !shape.quantiles.empty()) shape.loss = Loss::quantile;
  check(model);
  return model;
}

void check_replaceable_by_model(const std::filesystem::path& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return;
  // The header alone decides, so that a model whose weights are damaged can be replaced.
  const std::string start = support::read_start(path, kMaxModelHeaderBytes);
  const bool is_model = nn::starts_as_tensors(start) &&
                        (start.find(kVersionKey) != std::string::npos ||
                         start.find('"' + tensor_name(0, "weight") + '"') != std::string::npos);
  if (start.empty() || is_model) return;
  throw InvalidInput(path.string() + " is not a model, and would be lost; choose another name");
}

void save_model(const Model& model, const std::filesystem::path& path) {
  check_replaceable_by_model(path);
  support::replace_file(path, encode_model(model));
}

Model load_model(const std::filesystem::path& path, std::optional<TaskKind> task) {
  const std::string bytes = support::read_file(path, kMaxModelFileBytes);
  try {
    return decode_model(bytes, task);
  } catch (const InvalidInput& error) {
    throw InvalidInput("cannot load " + path.string() + ": " + error.what());
  }
}

}  // namespace mlpfleet

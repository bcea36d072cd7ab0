#include "nn/model_files/dense_layers.hpp"

#include <charconv>
#include <map>
#include <string>
#include <utility>

#include "nn/model_files/json.hpp"
#include "support/require.hpp"

namespace mlpfleet::nn {
namespace {

struct LayerTensors {
  std::string name;
  const Tensor* weights = nullptr;
  const Tensor* biases = nullptr;
};

struct NumberedLayers {
  std::string prefix;
  std::map<int, LayerTensors> by_number;
};

NumberedLayers group_by_layer(const TensorFile& file) {
  NumberedLayers layers;
  for (const auto& [name, tensor] : file.tensors) {
    const std::string layer = name.substr(0, name.rfind('.'));
    const std::string part = name.substr(layer.size());
    const std::string prefix = layer.substr(0, layer.find_last_not_of("0123456789") + 1);
    int number = 0;
    std::from_chars(layer.data() + prefix.size(), layer.data() + layer.size(), number);
    if (layers.by_number.empty()) layers.prefix = prefix;
    if (layer != layers.prefix + std::to_string(number) || (part != ".weight" && part != ".bias")) {
      throw InvalidInput("its tensor " + quoted_excerpt(name) +
                         " is not part of one numbered list of dense layers");
    }
    LayerTensors& tensors = layers.by_number[number];
    tensors.name = layer;
    (part == ".weight" ? tensors.weights : tensors.biases) = &tensor;
  }
  require(!layers.by_number.empty(), "it has no tensors");
  return layers;
}

/// A file holds no activations. A Sequential counts them among its modules, so two layers with
/// neighbouring numbers have no ReLU between them. Our own files and a module's attributes, such as
/// fc1 and fc2, number the layers alone.
void check_numbering(const NumberedLayers& layers) {
  const std::string& prefix = layers.prefix;
  const int first = layers.by_number.begin()->first;
  const bool is_unbroken =
      layers.by_number.rbegin()->first - first == std::ssize(layers.by_number) - 1;
  const bool are_attributes = !prefix.empty() && !prefix.ends_with('.');
  if (is_unbroken && (are_attributes || (prefix == "layers." && first == 0))) return;
  for (const auto& [number, layer] : layers.by_number) {
    if (!layers.by_number.contains(number - 1)) continue;
    throw InvalidInput("by its numbers, there is no ReLU before " + quoted_excerpt(layer.name) +
                       "; if there is, name the layers layers.0, layers.1, ...");
  }
}

void append_layer(const LayerTensors& layer, Network& network) {
  const std::string name = quoted_excerpt(layer.name);
  if (layer.weights == nullptr || layer.weights->shape.size() != 2) {
    throw InvalidInput(name + " is no dense layer, whose weight has the shape [out, in]");
  }
  const std::vector<std::size_t>& shape = layer.weights->shape;
  for (const std::size_t width : shape) require_between("a layer's width", width, 1, kMaxWidth);
  std::vector<int>& widths = network.shape.widths;
  if (widths.empty()) widths.push_back(static_cast<int>(shape[1]));
  if (std::cmp_not_equal(shape[1], widths.back()) ||
      (layer.biases != nullptr && layer.biases->shape != std::vector{shape[0]})) {
    throw InvalidInput("the weight of " + name + " does not fit its bias or its inputs");
  }
  widths.push_back(static_cast<int>(shape[0]));
  for (const std::vector<float>& values :
       {layer.weights->floats(),
        layer.biases != nullptr ? layer.biases->floats() : std::vector<float>(shape[0])}) {
    network.parameters.insert(network.parameters.end(), values.begin(), values.end());
  }
}

}  // namespace

Network network_in(const TensorFile& file) {
  const NumberedLayers layers = group_by_layer(file);
  Network network;
  for (const auto& entry : layers.by_number) append_layer(entry.second, network);
  check_numbering(layers);
  return network;
}

}  // namespace mlpfleet::nn

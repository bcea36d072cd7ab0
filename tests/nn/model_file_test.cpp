#include "mlpfleet/model_file.hpp"

#include <cmath>
#include <fstream>

#include "nn/model_files/safetensors.hpp"
#include "tests/nn/helpers.hpp"

namespace mlpfleet::test {
namespace {

Model regression_model() {
  return {.network = initialise({{2, 3, 1}, Loss::squared, 2.5F}, 1),
          .input_names = {"Größe \"cm\"", "a,b"},
          .output_names = {"price"},
          .input_scaling = {{0.1, 1.7e9}, {1.0 / 3, 1e-300}},
          .output_scaling = {{-5}, {7}}};
}

Model ensemble_model() {
  return {.network = initialise({{2, 2}}, 1),
          .input_names = {"colour", "size"},
          .encodings = {{{"red", ""}, true}, {{}, true, 2.5}},
          .target_names = {"kind"},
          .ramps = {{0, 0, 1, 0, 1}, {3, -1, 2, 0.5, 0.25}},
          .other_members = {initialise({{2, 2}}, 2).parameters}};
}

std::string safetensors(const std::string& header, std::size_t data_bytes) {
  const std::uint64_t size = header.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + header +
         std::string(data_bytes, '\0');
}

/// A classifier of one input and two classes, as another program might write it.
std::string foreign_file(const std::string& from = "", const std::string& to = "") {
  std::string header = R"({"__metadata__":{"format":"pt"},)"
                       R"("layers.0.weight":{"dtype":"F32","shape":[2,1],"data_offsets":[0,8]},)"
                       R"("layers.0.bias":{"dtype":"F32","shape":[2],"data_offsets":[8,16]}})";
  return safetensors(header.replace(header.find(from), from.size(), to), 16);
}

TEST(ModelFile, GivesBackExactlyWhatWasSaved) {
  const ScratchFolder folder;
  const Model classifier{
      .network = initialise({std::vector<int>(13, 2)}, 1),  // Layers 10 and 11 too.
      .output_names = {"-1", "1"},
      .label_type = LabelType::integer};
  const Model quantiles{
      initialise({.widths = {2, 4}, .loss = Loss::quantile, .quantiles = {0.1F, 0.7F}}, 1)};
  for (const Model& model : {regression_model(), ensemble_model(), classifier, quantiles,
                             Model{initialise({{2, 1}, Loss::huber, kUnbounded, 0.3F}, 1)}}) {
    save_model(model, folder / "model");
    EXPECT_TRUE(load_model(folder / "model") == model);
  }
}

TEST(ModelFile, OpensFormatOne) {
  EXPECT_TRUE(load_model(MLPFLEET_SOURCE_DIR "/tests/fixtures/models/format_1.safetensors") ==
              regression_model());
}

TEST(ModelFile, IsOfFormatTwoOnlyIfAReaderOfFormatOneWouldGoWrong) {
  Model plain = regression_model();
  plain.encodings = {{.median = 1}, {.median = 2}};
  plain.target_names = {"price"};
  const std::string bytes = encode_model(plain);
  const std::string old_bytes = encode_model(regression_model());
  for (const char* key : {"mlpfleet_format", "checksum"}) {
    EXPECT_EQ(nn::decode_tensors(bytes).metadata.at(key),
              nn::decode_tensors(old_bytes).metadata.at(key));
  }
  EXPECT_TRUE(decode_model(bytes) == plain);
  EXPECT_THAT(encode_model(ensemble_model()), HasSubstr(R"("mlpfleet_format":"2")"));
}

TEST(ModelFile, RefusesEncodingsAndRampsThatDoNotFit) {
  const auto changed = [](const auto& change) {
    Model model = ensemble_model();
    change(model);
    return encode_model(model);
  };
  EXPECT_REFUSED(changed([](Model& model) { model.ramps[1].input = 5; }), "a ramp's input");
  EXPECT_REFUSED(changed([](Model& model) { model.ramps.clear(); }), "inputs of the network");
  EXPECT_REFUSED(changed([](Model& model) { model.other_members[0].pop_back(); }), "parameters");
  EXPECT_REFUSED(changed([](Model& model) { model.encodings[0].categories[1] = "red"; }),
                 "must differ");
}

TEST(ModelFile, WithoutOurMetadataIsAnUnscaledClassifier) {
  EXPECT_TRUE(decode_model(foreign_file()) == (Model{{{{1, 2}}, {0, 0, 0, 0}}}));
  EXPECT_EQ(
      decode_model(foreign_file(R"("format":"pt")", R"("task":"regression")")).network.shape.loss,
      Loss::squared);
}

TEST(ModelFile, NoCutOrFlippedBitGivesAnotherModel) {
  for (const Model& model : {regression_model(), ensemble_model()}) {
    const std::string bytes = encode_model(model);
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      EXPECT_THROW(decode_model(bytes.substr(0, at)), InvalidInput);
      std::string damaged = bytes;
      damaged[at] ^= static_cast<char>(1 << (at % 7));
      refusal_of([&] { EXPECT_TRUE(decode_model(damaged) == model) << "at byte " << at; });
    }
  }
}

TEST(ModelFile, NamesEachFault) {
  const std::vector<std::array<std::string, 3>> faults = {
      {"F32", "I32", "or F64, not \"I32\""},
      {"[2,1]", "[2,3]", "size does not match its shape"},
      {"[2,1]", "[2]", "has the shape [out, in]"},
      {"[2,1]", "[1,2]", "does not fit its bias"},
      {"[2,1]", "[2,-1]", "whole numbers"},
      {"[2,1]", "[2,9223372036854775809]", "width must be from 1"},
      {"[8,16]", "[0,8]", "overlap"},
      {"[8,16]", "[16,8]", "offsets are malformed"},
      {"[8,16]", "[8,99]", "cut short"},
      {"[8,16]", "[8,12]", "bytes after its last tensor"},
      {"0.bias", "1.bias", "\"layers.1\" is no dense layer"},
      {"\"pt\"", "3", "header is malformed"},
      {"\"pt\"", std::string(100'000, '['), "nested too deeply"},
      {"\"format\":\"pt\"", R"("mlpfleet_format":"3")", "newer release"},
      {"\"format\":\"pt\"", R"("task":"ranking")", "task \"ranking\" is unknown"},
      {"\"format\":\"pt\"", R"("inputs":"[1]")", "metadata inputs is malformed"},
      {"\"format\":\"pt\"", R"("outputs":"[\"a\"]")", "expected 2 output names"},
      {"\"format\":\"pt\"", R"("outputs":"[\"a\",\"a\"]")", "must differ"},
      {"\"format\":\"pt\"", R"("input_mean":"[0]")", "means and scales"},
      {"\"pt\"},", R"("pt"},"norm":{"dtype":"F32","shape":[0],"data_offsets":[0,0]},)", "\"norm\""},
  };
  for (const auto& fault : faults) {
    EXPECT_REFUSED(decode_model(foreign_file(fault[0], fault[1])), fault[2]);
  }
  EXPECT_REFUSED(decode_model("x,y\n1,2\n3,4\n"), "not a safetensors file");
  EXPECT_REFUSED(decode_model(foreign_file().replace(6, 1, "\x7F")), "bytes of its header");
  std::string not_finite = foreign_file();
  EXPECT_REFUSED(decode_model(not_finite.replace(not_finite.size() - 2, 2, "\xC0\x7F")),
                 "not finite");
}

TEST(ModelFile, AFileOverTheLimitIsRefusedUnread) {
  const ScratchFolder folder;
  std::ofstream(folder / "huge").put('x');
  std::filesystem::resize_file(folder / "huge", kMaxModelFileBytes + 1);
  EXPECT_REFUSED(load_model(folder / "huge"), "over the limit");
  EXPECT_REFUSED(load_model(folder / "absent"), "No such file");
  EXPECT_REFUSED(load_model(folder.path), "Is a directory");
}

TEST(ModelFile, ARefusedSaveLeavesTheOldFile) {
  const ScratchFolder folder;
  Model model = regression_model();
  save_model(model, folder / "model");
  model.input_names[0] = "Gr\xF6\xDF";
  EXPECT_REFUSED(save_model(model, folder / "model"), "not text in UTF-8");
  model.network.parameters[0] = NAN;
  EXPECT_REFUSED(save_model(model, folder / "model"), "not finite");
  EXPECT_TRUE(load_model(folder / "model") == regression_model());
}

}  // namespace
}  // namespace mlpfleet::test

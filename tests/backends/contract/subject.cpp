#include "tests/backends/contract/subject.hpp"

namespace mlpfleet::testing {
namespace {

std::vector<Subject> own_subjects() {
  std::vector<Subject> own = subjects();
  std::erase_if(own, [](const Subject& subject) { return subject.baseline; });
  return own;
}

INSTANTIATE_TEST_SUITE_P(Backend, Contract, ::testing::ValuesIn(subjects()),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Backend, OwnContract, ::testing::ValuesIn(own_subjects()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace mlpfleet::testing

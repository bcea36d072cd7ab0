#pragma once

#include <gmock/gmock.h>

#include <string>

#include "mlpfleet/error.hpp"

namespace mlpfleet::testing {

/// The message of the `InvalidInput` that `call` throws.
std::string refusal_of(auto&& call) {
  try {
    call();
  } catch (const InvalidInput& error) {
    return error.what();
  }
  return "(accepted)";
}

#define EXPECT_REFUSED(statement, words)                                   \
  EXPECT_THAT(::mlpfleet::testing::refusal_of([&] { (void)(statement); }), \
              ::testing::HasSubstr(words))

}  // namespace mlpfleet::testing

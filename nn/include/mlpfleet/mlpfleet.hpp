#pragma once

// The whole C++ library, but for model files (model_file.hpp), which are a target of their own.

#include "mlpfleet/backend.hpp"
#include "mlpfleet/evaluation.hpp"
#include "mlpfleet/failure.hpp"
#include "mlpfleet/fit.hpp"
#include "mlpfleet/predict.hpp"
#include "mlpfleet/train.hpp"

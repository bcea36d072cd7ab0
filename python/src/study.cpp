#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "mlpfleet/backend.hpp"
#include "python/src/bindings.hpp"
#include "python/src/choices.hpp"
#include "tool/report/comparison_report.hpp"

namespace mlpfleet::python {
namespace {

using tool::ComparedRun;
using tool::Outline;

/// A store that Python can close, since a traceback may keep the object itself alive.
struct OpenStore {
  std::unique_ptr<tool::ComparisonStore> store;

  /// Writes the tables and the report, and returns a message for each thing that they lack.
  [[nodiscard]] std::vector<std::string> publish() const {
    return interruptibly([&](const std::stop_token& stop) {
      const tool::Comparison comparison = store->read();
      const tool::Rendering report = tool::render_comparison(comparison, default_threads(), stop);
      tool::OutputWriter(comparison.folder).write(report.files);
      return report.messages;
    });
  }
};

}  // namespace

void bind_study(nb::module_& module) {
  module.attr("RISK_NAMES") =
      std::vector<std::string>(sim::kRiskNames.begin(), sim::kRiskNames.end());
  module.def("place_of", tool::place_of);
  nb::class_<Outline>(module, "Outline")
      .def(nb::init())
      .def_rw("conditions", &Outline::conditions)
      .def_rw("methods", &Outline::methods)
      .def_rw("replications", &Outline::replications)
      .def_rw("settings", &Outline::settings)
      .def("set_rates",
           [](Outline& outline, const std::string& summary, double log_power) {
             outline.rates.summary =
                 static_cast<sim::Summary>(choose("summary", sim::kSummaryNames, summary));
             outline.rates.log_power = log_power;
           })
      .def("check", [](const Outline& outline) { std::ignore = outline.design(); });
  nb::class_<ComparedRun>(module, "ComparedRun")
      .def(nb::init())
      .def_rw("scenario", &ComparedRun::scenario)
      .def_rw("method", &ComparedRun::variant)
      .def_rw("n", &ComparedRun::n)
      .def_rw("replication", &ComparedRun::replication)
      .def_rw("risks", &ComparedRun::risks)
      .def_rw("constant_risk", &ComparedRun::constant_risk)
      .def_rw("failed", &ComparedRun::failed)
      .def_rw("error", &ComparedRun::error);
  const nb::call_guard<WithoutGil> without_gil;
  nb::class_<OpenStore>(module, "Store")
      .def(
          "__init__",
          [](OpenStore* self, const std::filesystem::path& folder) {
            new (self) OpenStore{std::make_unique<tool::ComparisonStore>(folder)};
          },
          without_gil)
      .def("read",
           [](const OpenStore& self) {
             tool::Comparison stored = self.store->read();
             return std::pair(std::move(stored.outline), std::move(stored.runs));
           })
      .def(
          "put_outline",
          [](const OpenStore& self, const Outline& outline) { self.store->put(outline); },
          without_gil)
      .def(
          "put_runs",
          [](const OpenStore& self, const std::vector<ComparedRun>& runs) {
            self.store->put(runs);
          },
          without_gil)
      .def("forget", [](const OpenStore& self,
                        const std::vector<std::string>& methods) { self.store->forget(methods); })
      .def("publish", &OpenStore::publish)
      .def("close", [](OpenStore& self) { self.store.reset(); });
}

}  // namespace mlpfleet::python

#include <algorithm>
#include <array>
#include <cmath>

#include "tests/backends/contract/subject.hpp"
#include "tests/helpers/problems.hpp"
#include "tests/helpers/reference.hpp"

namespace mlpfleet::testing {
namespace {

/// A strided matrix against a guard page. The gaps between its rows hold NaN: reading one spoils
/// the result, and `values` notices one that was written.
class GuardedMatrix {
 public:
  GuardedMatrix(const Subject& subject, Guard guard, int rows, int columns, std::uint64_t seed,
                float scale = 1)
      : size_(static_cast<std::size_t>(rows - 1) * (columns + kGap) + columns),
        memory_(subject.allocate(size_ * sizeof(float), guard)),
        view{static_cast<float*>(memory_.get()), rows, columns, columns + kGap} {
    const std::vector<float> filling = random_floats(size_, seed, scale);
    for (std::size_t i = 0; i < size_; ++i) view.data[i] = is_gap(i) ? std::nanf("") : filling[i];
  }

  [[nodiscard]] float& operator()(int row, int column) const {
    return view.data[row * view.stride + column];
  }
  [[nodiscard]] ConstMatrix input() const {
    return {view.data, view.rows, view.columns, view.stride};
  }
  [[nodiscard]] std::vector<float> values() const {
    std::vector<float> all;
    bool gaps_intact = true;
    for (std::size_t i = 0; i < size_; ++i) {
      if (!is_gap(i)) all.push_back(view.data[i]);
      gaps_intact &= !is_gap(i) || std::isnan(view.data[i]);
    }
    EXPECT_TRUE(gaps_intact);
    return all;
  }

 private:
  static constexpr int kGap = 3;
  [[nodiscard]] bool is_gap(std::size_t i) const {
    return static_cast<int>(i % view.stride) >= view.columns;
  }
  std::size_t size_;
  std::shared_ptr<void> memory_;

 public:
  Matrix view;
};

struct LayerSize {
  int inputs;
  int outputs;
  int samples;
};
constexpr LayerSize kLayerSizes[] = {{1, 1, 1},   {1, 18, 128}, {3, 2, 7},
                                     {17, 5, 15}, {5, 17, 33},  {9, 7, 65},
                                     {4, 3, 301}, {67, 50, 3},  {33, 13, 16}};

Doubles tabulate(int rows, int columns, const std::function<double(int, int)>& entry) {
  Doubles all;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) all.push_back(entry(row, column));
  }
  return all;
}

double sum_over(int count, const std::function<double(int)>& term) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += term(i);
  return sum;
}

/// One dense layer's buffers, after both operations have run on them.
struct DenseCase {
  GuardedMatrix w, b, x, y, dy, dw, db, dx;

  DenseCase(const Subject& subject, const Backend& backend, Guard guard, LayerSize n, bool relu)
      : w(subject, guard, n.outputs, n.inputs, 1),
        b(subject, guard, 1, n.outputs, 2),
        x(subject, guard, n.inputs, n.samples, 3),
        y(subject, guard, n.outputs, n.samples, 4),
        dy(subject, guard, n.outputs, n.samples, 5),
        dw(subject, guard, n.outputs, n.inputs, 6),
        db(subject, guard, 1, n.outputs, 7),
        dx(subject, guard, n.inputs, n.samples, 8) {
    backend.operations().run(DenseForward{w.input(), b.view.data, x.input(), y.view, relu});
    backend.operations().run(
        DenseBackward{w.input(), x.input(), dy.input(), dw.view, db.view.data, dx.view, relu});
    subject.synchronise();
  }
};

TEST_P(OwnContract, DenseOperationsMatchFloat64) {
  for (const LayerSize n : kLayerSizes) {
    for (const bool relu : {false, true}) {
      SCOPED_TRACE(::testing::Message() << n.inputs << " x " << n.outputs << " x " << n.samples);
      const DenseCase c(GetParam(), *backend, relu ? Guard::after : Guard::before, n, relu);
      const Doubles y = tabulate(n.outputs, n.samples, [&](int o, int s) {
        const double z =
            c.b(0, o) + sum_over(n.inputs, [&](int i) { return 1.0 * c.w(o, i) * c.x(i, s); });
        return relu ? std::max(z, 0.0) : z;
      });
      const Doubles dw = tabulate(n.outputs, n.inputs, [&](int o, int i) {
        return sum_over(n.samples, [&](int s) { return 1.0 * c.dy(o, s) * c.x(i, s); });
      });
      const Doubles db = tabulate(1, n.outputs, [&](int, int o) {
        return sum_over(n.samples, [&](int s) { return c.dy(o, s); });
      });
      const Doubles dx = tabulate(n.inputs, n.samples, [&](int i, int s) {
        if (relu && c.x(i, s) <= 0) return 0.0;
        return sum_over(n.outputs, [&](int o) { return 1.0 * c.w(o, i) * c.dy(o, s); });
      });
      EXPECT_LT(largest_error(c.y.values(), y), 1e-5);
      EXPECT_LT(largest_error(c.dw.values(), dw), 2e-5);
      EXPECT_LT(largest_error(c.db.values(), db), 2e-5);
      EXPECT_LT(largest_error(c.dx.values(), dx), 1e-5);
    }
  }
}

TEST_P(OwnContract, DenseOperationsGiveThePortableBits) {
  const auto portable = make_backend("portable");
  for (const LayerSize n : kLayerSizes) {
    const DenseCase ours(GetParam(), *backend, Guard::after, n, true);
    const DenseCase theirs({}, *portable, Guard::after, n, true);
    for (const auto result : {&DenseCase::y, &DenseCase::dw, &DenseCase::db, &DenseCase::dx}) {
      EXPECT_EQ(bits_of((ours.*result).values()), bits_of((theirs.*result).values()));
    }
  }
}

TEST_P(OwnContract, DenseBackwardLeavesOutAnyGradient) {
  const DenseCase all(GetParam(), *backend, Guard::after, {67, 50, 19}, true);
  for (const auto wanted : {&DenseCase::dw, &DenseCase::db, &DenseCase::dx}) {
    const Matrix& like = (all.*wanted).view;
    const GuardedMatrix alone(GetParam(), Guard::after, like.rows, like.columns, 9);
    const auto place = [&](auto part) { return part == wanted ? alone.view : Matrix{}; };
    backend->operations().run(DenseBackward{all.w.input(), all.x.input(), all.dy.input(),
                                            place(&DenseCase::dw), place(&DenseCase::db).data,
                                            place(&DenseCase::dx)});
    GetParam().synchronise();
    EXPECT_EQ(bits_of(alone.values()), bits_of((all.*wanted).values()));
  }
}

/// Central differences of `objective` in each entry of `argument`.
Doubles differences(const GuardedMatrix& argument, float step,
                    const std::function<double()>& objective) {
  return tabulate(argument.view.rows, argument.view.columns, [&](int row, int column) {
    const float centre = argument(row, column);
    argument(row, column) = centre + step;
    const double above = objective();
    argument(row, column) = centre - step;
    const double below = objective();
    argument(row, column) = centre;
    return (above - below) / (2 * step);
  });
}

TEST_P(OwnContract, DenseBackwardMatchesFiniteDifferences) {
  const DenseCase c(GetParam(), *backend, Guard::after, {3, 5, 17}, false);
  const auto objective = [&] {
    backend->operations().run(
        DenseForward{c.w.input(), c.b.view.data, c.x.input(), c.y.view, false});
    GetParam().synchronise();
    return sum_over(5 * 17,
                    [&](int i) { return 1.0 * c.y(i / 17, i % 17) * c.dy(i / 17, i % 17); });
  };
  EXPECT_LT(largest_error(c.dw.values(), differences(c.w, 0.25F, objective)), 1e-5);
  EXPECT_LT(largest_error(c.db.values(), differences(c.b, 0.25F, objective)), 1e-5);
  EXPECT_LT(largest_error(c.dx.values(), differences(c.x, 0.25F, objective)), 1e-5);
}

struct SoftmaxCase {
  GuardedMatrix logits, targets, losses, gradient;
  std::shared_ptr<void> label_memory;
  SoftmaxCrossEntropy operation;

  SoftmaxCase(const Subject& subject, int classes, int samples, bool labelled, float scale)
      : logits(subject, Guard::after, classes, samples, 1, scale),
        targets(subject, Guard::after, classes, samples, 2),
        losses(subject, Guard::after, 1, samples, 3),
        gradient(subject, Guard::after, classes, samples, 4),
        label_memory(subject.allocate(samples * sizeof(std::int32_t), Guard::after)) {
    auto* const labels = static_cast<std::int32_t*>(label_memory.get());
    for (int s = 0; s < samples; ++s) {
      labels[s] = s * 7 % classes;
      const double sum = sum_over(classes, [&](int k) { return std::abs(targets(k, s)); });
      for (int k = 0; k < classes; ++k) {
        targets(k, s) =
            static_cast<float>(labelled ? k == labels[s] : std::abs(targets(k, s)) / sum);
      }
    }
    operation = {logits.input(), labelled ? labels : nullptr,
                 labelled ? ConstMatrix{} : targets.input(), losses.view.data, gradient.view};
  }
};

TEST_P(OwnContract, SoftmaxCrossEntropyMatchesFloat64) {
  for (const std::array size : {std::array{2, 1}, {3, 17}, {10, 64}, {101, 35}}) {
    for (const float scale : {3.0F, 200.0F}) {  // The second overflows a naive softmax.
      for (const bool labelled : {true, false}) {
        const int classes = size[0];
        const int samples = size[1];
        const SoftmaxCase c(GetParam(), classes, samples, labelled, scale);
        backend->operations().run(c.operation);
        GetParam().synchronise();
        const auto log_p = [&](int k, int s) {
          return c.logits(k, s) -
                 std::log(sum_over(classes, [&](int j) { return std::exp(1.0 * c.logits(j, s)); }));
        };
        const Doubles losses = tabulate(1, samples, [&](int, int s) {
          return -sum_over(classes, [&](int k) { return c.targets(k, s) * log_p(k, s); });
        });
        const Doubles gradient = tabulate(classes, samples, [&](int k, int s) {
          return (std::exp(log_p(k, s)) - c.targets(k, s)) / samples;
        });
        EXPECT_LT(largest_error(c.losses.values(), losses), 2e-6 * scale);
        EXPECT_LT(largest_error(c.gradient.values(), gradient), 1e-6 / samples);
      }
    }
  }
}

TEST_P(OwnContract, SoftmaxCrossEntropyMatchesFiniteDifferences) {
  for (const bool labelled : {true, false}) {
    const SoftmaxCase c(GetParam(), 3, 5, labelled, 2);
    const auto mean_loss = [&] {
      backend->operations().run(c.operation);
      GetParam().synchronise();
      return sum_over(5, [&](int s) { return c.losses(0, s); }) / 5;
    };
    const Doubles expected = differences(c.logits, 1.0F / 64, mean_loss);
    mean_loss();
    EXPECT_LT(largest_error(c.gradient.values(), expected), 2e-5);
  }
}

TEST_P(OwnContract, AdamMatchesFloat64) {
  const AdamStep step{0.01F, 0.8F, 0.99F, 1e-3F, 0.05F};
  for (const int size : {1, 7, 16, 45}) {
    const GuardedMatrix w(GetParam(), Guard::after, 1, size, 1);
    const GuardedMatrix g(GetParam(), Guard::after, 1, size, 2);
    const GuardedMatrix m(GetParam(), Guard::after, 1, size, 3);
    const GuardedMatrix v(GetParam(), Guard::after, 1, size, 4);
    w(0, size / 2) = size == 7 ? -0.0F : 0.0F;  // sign(0) = 0
    Doubles ws, ms, vs;
    for (int i = 0; i < size; ++i) {
      v(0, i) = std::abs(v(0, i));
      const double total = g(0, i) + (w(0, i) == 0 ? 0 : std::copysign(0.05, w(0, i)));
      ms.push_back(0.8 * m(0, i) + 0.2 * total);
      vs.push_back(0.99 * v(0, i) + 0.01 * total * total);
      ws.push_back(w(0, i) - 0.01 * ms[i] / (std::sqrt(vs[i]) + 1e-3));
    }
    backend->operations().run(AdamUpdate{static_cast<std::size_t>(size), w.view.data, g.view.data,
                                         m.view.data, v.view.data, step});
    GetParam().synchronise();
    EXPECT_LT(largest_error(w.values(), ws), 2e-7);
    EXPECT_LT(largest_error(m.values(), ms), 2e-7);
    EXPECT_LT(largest_error(v.values(), vs), 2e-7);
  }
}

}  // namespace
}  // namespace mlpfleet::testing

// The workloads of benchmarks/peers/numerics.py. An "error" is checked against the peer's.
#include "cases.hpp"
#include "oplearn/fit/rbon_regression.hpp"
#include "oplearn/math/dft.hpp"
#include "oplearn/math/grid_transform.hpp"
#include "oplearn/math/kmeans.hpp"
#include "oplearn/math/ridge.hpp"
#include "random_data.hpp"

namespace oplearn::speed {

inline Matrix<double> sines_of(Matrix<double> values) {
  for (Index i = 0; i < values.size(); ++i) values.data()[i] = std::sin(values.data()[i]);
  return values;
}

inline double mean_square_between(const Matrix<double>& a, const Matrix<double>& b) {
  return (a - b).squaredNorm() / static_cast<double>(a.size());
}

/// Points near a curved sheet of three dimensions, as a family of functions is.
inline bool add_kmeans(Index points, Index size, Index count) {
  return add_case(text("kmeans/", points, 'x', size, "-in-", count), [=](benchmark::State& state) {
    const Matrix<double> x = sines_of(product(uniform_matrix(1, points, 3), uniform_matrix(2, 3, size))) +
                             0.1 * uniform_matrix(3, points, size);
    Clusters clusters;
    while (state.KeepRunning()) clusters = kmeans(x, count, 4, 0);
    state.counters["error"] = clusters.distances.mean();
  });
}

/// At one ridge, as the linear forecaster solves it, and with the search of the linear model on arrays.
inline bool add_ridge(Index rows, Index features, Index targets) {
  const auto time = [=](benchmark::State& state, bool search) {
    const Matrix<double> all_x = uniform_matrix(1, rows + 500, features);
    const Matrix<double> all_y =
        product(all_x, uniform_matrix(2, features, targets)) + uniform_matrix(3, rows + 500, targets);
    const Matrix<double> x = all_x.topRows(rows), y = all_y.topRows(rows);
    Matrix<double> solution;
    while (state.KeepRunning()) {
      solution = search ? ridge_regression(x, y, Vector<double>::Ones(rows), 1024, 1e-14).solution
                        : solve_shifted(gram_matrix(x), 1, transposed_product(view(x), view(y)));
    }
    Matrix<double> unseen = Matrix<double>::Ones(500, solution.rows());
    unseen.leftCols(features) = all_x.bottomRows(500);
    state.counters["error"] = mean_square_between(product(unseen, solution), all_y.bottomRows(500));
    if (!search) count_operations<double>(state, static_cast<double>(rows * features * (features + 2 * targets)));
  };
  const std::string name = text(rows, 'x', features, "-to-", targets);
  return add_case("ridge/" + name, [=](benchmark::State& state) { time(state, false); }) &&
         add_case("ridge-search/" + name, [=](benchmark::State& state) { time(state, true); });
}

/// The default RBON's regression, with the settings that its search would have chosen given instead.
inline OperatorModel<> fit_kernel_ridge(const Matrix<double>& x, const Matrix<double>& y) {
  const Index size = x.cols();
  const RowVector<double> ones = RowVector<double>::Ones(size);
  detail::RbonRegression regression({},
                                    {.centre_limit = 2000,
                                     .width = std::sqrt(static_cast<double>(size)),
                                     .ridge = 1e-4,
                                     .linear_ridge = 1e4,
                                     .channel_scales = RowVector<double>::Ones(1)},
                                    {RowVector<double>::Zero(size), ones, Matrix<double>::Identity(size, size), ones});
  regression.cover(x, 0);
  return OperatorModel<>(
      std::make_shared<const Rbon<double>>(RbonVariant::rbon, Sampling<double>{{{{size}}}, unit_grid({y.cols()})},
                                           std::move(regression).solve(x, RowVector<double>::Ones(x.rows()), y, {})));
}

inline bool add_kernel_ridge(Index rows, Index size, Index targets) {
  const auto time = [=](benchmark::State& state, bool fitting) {
    const Matrix<double> all_x = uniform_matrix(1, 2 * rows, size);
    const Matrix<double> all_y = sines_of(product(all_x, uniform_matrix(2, size, targets)));
    const Matrix<double> x = all_x.topRows(rows), y = all_y.topRows(rows), unseen = all_x.bottomRows(rows);
    OperatorModel<> model = fit_kernel_ridge(x, y);
    while (state.KeepRunning()) {
      if (fitting) model = fit_kernel_ridge(x, y);
      if (!fitting) benchmark::DoNotOptimize(model.predict(unseen).data());
    }
    state.counters["error"] = mean_square_between(model.predict(unseen), all_y.bottomRows(rows));
  };
  const std::string name = text("kernel-ridge-", rows, 'x', size, "-to-", targets);
  return add_case("fit/" + name, [=](benchmark::State& state) { time(state, true); }) &&
         add_case("predict/" + name, [=](benchmark::State& state) { time(state, false); });
}

/// With the making of its plan, which the peers keep between calls.
inline bool add_dft(Index rows, const Shape& shape) {
  return add_case(text("dft/", rows, "-of-", join(shape, "x")), [=](benchmark::State& state) {
    const Matrix<double> x = uniform_matrix(1, rows, point_count(shape));
    while (state.KeepRunning()) benchmark::DoNotOptimize(dft_of_real_rows(x, shape).data());
  });
}

inline bool add_low_modes(Index lines, Index points, Index channels, Index modes) {
  return add_case(text("dft-low-modes/", lines, 'x', points), [=](benchmark::State& state) {
    const auto axis = [](Index size) { return EvenAxis{size, 0, 1 / static_cast<double>(size)}; };
    const GridTransform<float> transform({axis(lines), axis(points)},
                                         {Band::centred(lines > 1 ? 2 * modes : 1), Band{0, modes}}, channels);
    const Matrix<float> field = uniform_matrix(1, lines * points, channels).cast<float>();
    Matrix<float> spectrum(2, transform.modes() * channels), work(1, transform.work_size());
    while (state.KeepRunning()) {
      transform.forward(field.data(), view(spectrum), work.data());
      benchmark::ClobberMemory();
    }
    count_operations<float>(state, static_cast<double>(4 * lines * channels * (modes * points + 2 * transform.modes())),
                            1);
  });
}

const bool numerics_cases = add_kmeans(301, 7, 5) && add_kmeans(4999, 33, 15) && add_kmeans(49999, 33, 15) &&
                            add_kmeans(24341, 2, 11) && add_ridge(211, 13, 1) && add_ridge(5003, 131, 23) &&
                            add_ridge(50021, 131, 23) && add_kernel_ridge(101, 3, 1) && add_kernel_ridge(997, 9, 47) &&
                            add_kernel_ridge(3001, 9, 47) && add_dft(1, {1000}) && add_dft(9, {81, 50}) &&
                            add_dft(11, {241, 101}) && add_dft(11, {10007}) && add_dft(1, {1000000}) &&
                            add_low_modes(1, 1009, 32, 16) && add_low_modes(85, 85, 32, 12);

}  // namespace oplearn::speed

#pragma once

#include <algorithm>

#include "oplearn/core/large_matrix.hpp"
#include "oplearn/core/parallel.hpp"
#include "oplearn/core/random.hpp"
#include "oplearn/nn/layout.hpp"

namespace oplearn {

/// A network's parameters, and what Network::share() made of them.
template <class Scalar>
struct Weights {
  const Scalar* parameters;
  const Scalar* shared;
};

struct NetworkSizes {
  Index inputs = 0;
  Index outputs = 0;
  Index parameters = 0;
  /// Values that depend on the parameters but on no sample, such as a trunk at fixed queries, with its scratch.
  Index shared = 0;
  /// Derivatives in those values. A sink holds them right after the parameters' own.
  Index seeds = 0;
  /// Rows that should go through together: enough to fill registers, few enough to stay in cache.
  Index chunk_rows = 64;
};

/// A differentiable map from a row of scaled inputs to a row of scaled outputs. It holds a structure and no values,
/// so one object serves any parameters on any number of threads. forward() and backward() allocate nothing.
template <class Scalar>
class Network {
 public:
  virtual ~Network() = default;

  const NetworkSizes& sizes() const { return sizes_; }

  virtual void initialise(Scalar* parameters, Random& random) const = 0;

  /// For passes over at most this many rows.
  virtual Index scratch_size(Index rows) const = 0;

  virtual void share(const Scalar* /*parameters*/, Scalar* /*shared*/) const {}

  virtual void forward(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch) const = 0;

  /// Follows forward() on the same x and scratch, any number of times. Adds to the sink, and to dx if it has data.
  virtual void backward(Weights<Scalar> weights, ConstView<Scalar> x, ConstView<Scalar> dy, Scalar* scratch,
                        Sink<Scalar> sink, View<Scalar> dx) const = 0;

  /// Carries the seeds at the end of `gradient` back to the parameters before them, and may overwrite the seeds.
  /// `scratch` has scratch_size(1) values or more.
  virtual void backward_shared(Weights<Scalar> /*weights*/, Scalar* /*gradient*/, Scalar* /*scratch*/) const {}

  /// Computes y and its derivatives in the parameters. Row i * outputs + k of `rows` is for output k of sample i;
  /// it has room for parameters and seeds, and starts as zero.
  virtual void parameter_jacobian(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch,
                                  View<Scalar> rows) const {
    forward(weights, x, y, scratch);
    Matrix<Scalar> dy = Matrix<Scalar>::Zero(y.rows, y.cols);
    for (Index k = 0; k < y.cols; ++k) {
      for (Index i = 0; i < y.rows; ++i) dy(i, k) = 1;
      backward(weights, x, view(dy), scratch, {rows.row(k), y.cols * rows.stride}, {});
      for (Index i = 0; i < y.rows; ++i) dy(i, k) = 0;
    }
    for (Index row = 0; row < rows.rows; ++row) backward_shared(weights, rows.row(row), scratch);
  }

  /// The outputs of `count` samples, in rows. fetch(i, input) writes the input of sample i.
  template <class Fetch>
  Matrix<Scalar> run(Weights<Scalar> weights, Index count, const Fetch& fetch) const {
    Matrix<Scalar> outputs(count, sizes_.outputs);
    const Index share = std::max(divide_up(sizes_.chunk_rows, 4), divide_up(count, ThreadScope::available()));
    parallel_blocks(count, share, [&](Index start, Index size) {
      // A long tape has left the cache before the next chunk comes, and nothing reads it here.
      Index chunk = std::min(sizes_.chunk_rows, size);
      while (chunk > 8 && scratch_size(chunk) * sizeof(Scalar) > 1 << 21) chunk = divide_up(chunk, 16) * 8;
      Matrix<Scalar> inputs(chunk, sizes_.inputs);
      Vector<Scalar> scratch(scratch_size(chunk));
      for (Index first = start; first < start + size; first += chunk) {
        const View<Scalar> x = view(inputs).middle_rows(0, std::min(chunk, start + size - first));
        const View<Scalar> y = view(outputs).middle_rows(first, x.rows);
        for (Index i = 0; i < x.rows; ++i) fetch(first + i, x.row(i));
        forward(weights, x, y, scratch.data());
      }
    });
    return outputs;
  }

  Vector<Scalar> initial_parameters(Random& random) const {
    Vector<Scalar> parameters = Vector<Scalar>::Zero(sizes_.parameters);
    initialise(parameters.data(), random);
    return parameters;
  }

  Vector<Scalar> shared_values(const Vector<Scalar>& parameters) const {
    Vector<Scalar> shared(sizes_.shared);
    prefer_huge_pages(shared.data(), shared.size() * sizeof(Scalar));
    shared.setZero();
    share(parameters.data(), shared.data());
    return shared;
  }

 protected:
  NetworkSizes sizes_;
};

}  // namespace oplearn

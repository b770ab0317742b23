#pragma once

#include <vector>

#include "oplearn/core/types.hpp"

namespace oplearn {

/// A linear map whose results are each a weighted sum of a few values, as in interpolation.
template <class Scalar>
class SparseMap {
 public:
  /// Adds a term to the row that is being built.
  void add(Index column, double weight) {
    if (weight != 0) terms_.push_back({column, static_cast<Scalar>(weight)});
  }
  void end_row() { starts_.push_back(std::ssize(terms_)); }

  Index rows() const { return std::ssize(starts_) - 1; }

  Scalar row_times(Index row, const Scalar* values) const {
    Scalar sum = 0;
    for (Index t = starts_[row]; t < starts_[row + 1]; ++t) sum += terms_[t].weight * values[terms_[t].column];
    return sum;
  }
  /// values += factor * the row.
  void add_row(Index row, Scalar factor, Scalar* values) const {
    for (Index t = starts_[row]; t < starts_[row + 1]; ++t) values[terms_[t].column] += factor * terms_[t].weight;
  }

 private:
  struct Term {
    Index column;
    Scalar weight;
  };
  std::vector<Term> terms_;
  std::vector<Index> starts_ = {0};
};

}  // namespace oplearn

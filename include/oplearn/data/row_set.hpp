#pragma once

#include <algorithm>
#include <vector>

#include "oplearn/core/types.hpp"

namespace oplearn {

/// Increasing rows of a log, held as runs of neighbours, so that memory follows the gaps and not the length.
class RowSet {
 public:
  /// Adds the rows [first, end), which come after all that it has.
  void add(Index first, Index end) {
    if (first >= end) return;
    if (empty() || back() + 1 != first) runs_.push_back({first, size_});
    size_ += end - first;
  }

  Index size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Index back() const { return runs_.back().at(size_ - 1); }
  Index operator[](Index place) const { return runs_[run_of(place)].at(place); }

  /// Calls visit(first, end) for each run.
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    for (Index i = 0; i < std::ssize(runs_); ++i) visit(runs_[i].first, runs_[i].at(end_of(i)));
  }

  /// Those in [first, end).
  RowSet between(Index first, Index end) const {
    RowSet part;
    for_each_run([&](Index from, Index to) { part.add(std::max(from, first), std::min(to, end)); });
    return part;
  }

  /// At most `limit` of them, evenly spread.
  RowSet thinned(Index limit) const {
    if (limit >= size_) return *this;
    RowSet kept;
    for (Index i = 0; i < limit; ++i) {
      const Index row = (*this)[i * size_ / limit];
      kept.add(row, row + 1);
    }
    return kept;
  }

  /// `count` of them, from a place on.
  std::vector<Index> list(Index place, Index count) const {
    std::vector<Index> rows(count);
    for (Index i = 0, run = run_of(place); i < count; ++i, ++place) {
      if (place == end_of(run)) ++run;
      rows[i] = runs_[run].at(place);
    }
    return rows;
  }
  std::vector<Index> list() const { return list(0, size_); }

 private:
  struct Run {
    Index first;
    Index place;  ///< of its first row in the set

    Index at(Index later_place) const { return first + later_place - place; }
  };

  Index end_of(Index run) const { return run + 1 < std::ssize(runs_) ? runs_[run + 1].place : size_; }

  Index run_of(Index place) const {
    if (std::ssize(runs_) == size_) return place;  // thinned rows need no search
    const auto before = [](Index wanted, const Run& run) { return wanted < run.place; };
    return std::upper_bound(runs_.begin(), runs_.end(), place, before) - runs_.begin() - 1;
  }

  std::vector<Run> runs_;
  Index size_ = 0;
};

}  // namespace oplearn

#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "oplearn/data/samples.hpp"
#include "oplearn/data/signals.hpp"

namespace oplearn {

/// Rows [cut, end) of some signals, to be forecast by a model that was fitted to the rows before them.
struct Fold {
  Index cut;
  Index end;
};

/// Windows and their outcomes as samples. The signals must outlive them.
template <class Scalar>
class Windows final : public Samples<Scalar> {
 public:
  /// `origins` are rows from Signals::origins().
  Windows(const Signals<Scalar>& signals, const WindowShape& shape, RowSet origins)
      : signals_(&signals), shape_(shape), origins_(std::move(origins)) {}
  Windows(const Signals<Scalar>& signals, const WindowShape& shape)
      : Windows(signals, shape, signals.require_origins(shape)) {}

  const Signals<Scalar>& signals() const { return *signals_; }
  const WindowShape& shape() const { return shape_; }
  const RowSet& origins() const { return origins_; }

  Index count() const override { return origins_.size(); }
  void write_input(Index sample, Scalar* window) const override {
    signals_->write_window(shape_, origins_[sample], window);
  }
  void write_target(Index sample, Scalar* outcome) const override {
    signals_->write_outcome(shape_, origins_[sample], outcome);
  }

  /// Those that lie wholly within rows [first, end).
  Windows within(Index first, Index end) const {
    return at(origins_.between(first + shape_.history, end - shape_.horizon));
  }

  Windows before(const Fold& fold) const { return within(0, fold.cut); }
  /// Those whose outcomes all lie in the fold. As in real use, their past may reach back before it.
  Windows during(const Fold& fold) const { return within(fold.cut - 1 - shape_.history, fold.end); }

  /// Up to three folds, over the last 60% of the windows. Each has windows before it and in it.
  std::vector<Fold> forward_folds() const {
    std::vector<Fold> folds;
    Index end = signals_->rows();
    for (Index fifths = 4; fifths >= 2; --fifths) {
      const Fold fold{origins_[count() * fifths / 5] + 1, end};
      if (before(fold).count() == 0 || during(fold).count() == 0) continue;
      folds.insert(folds.begin(), fold);
      end = fold.cut;
    }
    return folds;
  }

  /// At most `limit` of them, evenly spread.
  Windows thinned(Index limit) const { return at(origins_.thinned(limit)); }

  /// The row at which to cut so that about the last `fraction` of the windows lie after it. It is the end of the
  /// signals if that would leave either side without a window.
  Index cut_for(double fraction) const {
    require_range("the validation fraction", fraction, 0, 0.9);
    const auto held = static_cast<Index>(fraction * static_cast<double>(count()));
    if (held == 0) return signals_->rows();
    const Index cut = origins_[count() - held] - shape_.history;
    return origins_[0] + shape_.horizon < cut ? cut : signals_->rows();
  }

 private:
  Windows at(RowSet origins) const {
    Windows part(*signals_, shape_, std::move(origins));
    part.error_weights = this->error_weights;
    return part;
  }

  const Signals<Scalar>* signals_;
  WindowShape shape_;
  RowSet origins_;
};

}  // namespace oplearn

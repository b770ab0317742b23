// Lloyd's k-means from k-means++ starts.
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "oplearn/core/random.hpp"
#include "oplearn/math/dense.hpp"

namespace oplearn {

struct Clusters {
  Matrix<double> centres;     ///< one a row
  std::vector<Index> labels;  ///< each point's nearest centre
  Vector<double> distances;   ///< squared, from each point to that centre
};

namespace detail {

/// Finds points' nearest centres. After Hamerly, it looks again only at those whose second nearest centre may have
/// caught up since.
class Assignment {
 public:
  /// One point a row. `clusters` has a label for each.
  Assignment(const Matrix<double>& points, Clusters& clusters)
      : points_(points),
        clusters_(clusters),
        leads_(points.rows()),
        columns_(large_zeros(points.cols(), block)),
        distances_(clusters.centres.rows(), block) {}

  /// After each centre has moved by at most its entry of `moves`; infinite ones also bring all distances up to date.
  /// Calls moved(point, from) after each change of label.
  template <class Moved>
  void update(const Vector<double>& moves, const Moved& moved) {
    const double most = moves.maxCoeff();
    std::array<Index, block + 1> doubtful;
    Index count = 0;
    for (Index i = 0; i < points_.rows(); ++i) {
      doubtful[count] = i;
      leads_[i] -= moves[clusters_.labels[i]] + most;
      count += leads_[i] > 0 ? 0 : 1;
      if (count == block) measure(doubtful.data(), std::exchange(count, 0), moved);
    }
    measure(doubtful.data(), count, moved);
  }
  template <class Moved>
  void update_all(const Moved& moved) {
    update(Vector<double>::Constant(distances_.rows(), infinity<>), moved);
  }

 private:
  static constexpr Index block = 64;
  using Block = Eigen::Array<double, block, 1>;

  template <class Moved>
  void measure(const Index* places, Index count, const Moved& moved) {
    for (Index i = 0; i < count; ++i) {
      const double* const point = view(points_).row(places[i]);
      for (Index k = 0; k < points_.cols(); ++k) columns_.data()[k * block + i] = point[k];
    }
    squared_distances(view(clusters_.centres), view(columns_), view(distances_));
    Block nearest = Block::Constant(infinity<>), second = nearest;
    for (Index c = 0; c < distances_.rows(); ++c) {
      const Eigen::Map<const Block> row(&distances_(c, 0));
      second = second.min(nearest.max(row));
      nearest = nearest.min(row);
    }
    const Block leads = (1 - 1e-9) * second.sqrt() - nearest.sqrt();
    for (Index i = 0; i < count; ++i) {
      leads_[places[i]] = leads[i];
      clusters_.distances[places[i]] = nearest[i];
      Index& label = clusters_.labels[places[i]];
      if (!(distances_(label, i) > nearest[i])) continue;
      const Index from = std::exchange(label, 0);
      while (distances_(label, i) > nearest[i]) ++label;
      moved(places[i], from);
    }
  }

  const Matrix<double>& points_;
  Clusters& clusters_;
  std::vector<double> leads_;  ///< by how much, at least, each point is nearer to its centre than to any other
  Matrix<double> columns_, distances_;
};

/// Each next centre is the best of a few points, drawn in proportion to their squared distances from the centres
/// so far. There are fewer than `count` if the distinct points run out.
inline Matrix<double> starting_centres(const Matrix<double>& points, const Matrix<double>& columns, Index count,
                                       Random& random) {
  std::vector<Index> chosen{random.below(points.rows())};
  RowVector<double> nearest = squared_distances(rows_of(points, chosen), columns);
  std::vector<Index> trials(2 + static_cast<Index>(std::log(static_cast<double>(count))));
  std::vector<double> cumulative(points.rows());
  while (std::ssize(chosen) < count && nearest.maxCoeff() > 0) {
    std::partial_sum(nearest.data(), nearest.data() + nearest.size(), cumulative.begin());
    for (Index& trial : trials) {
      trial = std::upper_bound(cumulative.begin(), cumulative.end() - 1, random.uniform(0, cumulative.back())) -
              cumulative.begin();
    }
    Matrix<double> distances = squared_distances(rows_of(points, trials), columns);
    for (Index t = 0; t < distances.rows(); ++t) distances.row(t) = distances.row(t).cwiseMin(nearest);
    Index best = 0;
    distances.rowwise().sum().minCoeff(&best);
    chosen.push_back(trials[best]);
    nearest = distances.row(best);
  }
  return rows_of(points, chosen);
}

/// Stops when the centres' squared moves add up to no more than `tolerance`.
inline Clusters lloyd(const Matrix<double>& points, Matrix<double> start, double tolerance) {
  Clusters clusters{std::move(start), std::vector<Index>(points.rows()), Vector<double>(points.rows())};
  Matrix<double> sums = Matrix<double>::Zero(clusters.centres.rows(), points.cols());
  std::vector<double> sizes(sums.rows());
  const auto count_in = [&](Index point, Index cluster, double sign) {
    for (Index k = 0; k < points.cols(); ++k) sums(cluster, k) += sign * points(point, k);
    sizes[cluster] += sign;
  };
  const auto recount = [&](Index point, Index from) {
    count_in(point, from, -1);
    count_in(point, clusters.labels[point], 1);
  };
  Assignment assignment(points, clusters);
  assignment.update_all([](Index, Index) {});
  for (Index i = 0; i < points.rows(); ++i) count_in(i, clusters.labels[i], 1);
  double moves = infinity<>;
  for (int iteration = 0; iteration < 300 && moves > tolerance; ++iteration) {
    Matrix<double> centres(sums.rows(), sums.cols());
    if (std::find(sizes.begin(), sizes.end(), 0) != sizes.end()) assignment.update_all(recount);
    for (Index c = 0; c < sums.rows(); ++c) {
      if (sizes[c] > 0) {
        centres.row(c) = sums.row(c) / sizes[c];
      } else {  // an empty cluster starts again at the point that is served worst
        Index worst = 0;
        clusters.distances.maxCoeff(&worst);
        clusters.distances[worst] = 0;
        centres.row(c) = points.row(worst);
      }
    }
    const Vector<double> steps = (centres - clusters.centres).rowwise().norm();
    moves = steps.squaredNorm();
    clusters.centres.swap(centres);
    assignment.update(steps, recount);
  }
  assignment.update_all([](Index, Index) {});
  return clusters;
}

}  // namespace detail

/// The points, one a row, grouped by their nearest centre.
inline Clusters clusters_around(const Matrix<double>& points, Matrix<double> centres) {
  Clusters clusters{std::move(centres), std::vector<Index>(points.rows()), Vector<double>(points.rows())};
  detail::Assignment(points, clusters).update_all([](Index, Index) {});
  return clusters;
}

/// The tightest clusters of several starts: `count` of them, or as many as there are distinct points.
inline Clusters kmeans(const Matrix<double>& points, Index count, Index starts, std::uint64_t seed) {
  require(points.size() > 0 && count > 0 && starts > 0, "k-means needs points, and at least one cluster and start");
  const Matrix<double> columns = transpose_of(points);
  double scatter = 0;
  for (Index k = 0; k < columns.rows(); ++k) scatter += (columns.row(k).array() - columns.row(k).mean()).square().sum();
  require(std::isfinite(scatter), "the values are too large to square; rescale them");
  std::vector<Clusters> results(starts);
  parallel_for(starts, [&](Index start) {
    Random random(seed, start);
    results[start] = detail::lloyd(points, detail::starting_centres(points, columns, count, random),
                                   1e-4 * scatter / static_cast<double>(points.size()));
  });
  return std::move(*std::min_element(results.begin(), results.end(), [](const Clusters& a, const Clusters& b) {
    return a.distances.sum() < b.distances.sum();
  }));
}

}  // namespace oplearn

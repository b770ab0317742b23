// Lloyd's k-means from k-means++ starts.
#pragma once

#include <cstdint>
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

/// Brings the labels and distances up to date, calling moved(point, from) after each change of label.
/// `columns` holds one point a column.
template <class Moved>
void assign_points(const Matrix<double>& columns, Clusters& clusters, const Moved& moved) {
  constexpr Index block = 256;
  Matrix<double> distances(clusters.centres.rows(), block);
  for (Index first = 0; first < columns.cols(); first += block) {
    const Index count = std::min(block, columns.cols() - first);
    squared_distances(view(clusters.centres), view(columns).middle_cols(first, count), view(distances));
    auto nearest = clusters.distances.segment(first, count);
    nearest = distances.row(0).head(count).transpose();
    for (Index c = 1; c < distances.rows(); ++c) nearest = nearest.cwiseMin(distances.row(c).head(count).transpose());
    for (Index i = 0; i < count; ++i) {
      Index& label = clusters.labels[first + i];
      if (!(distances(label, i) > nearest[i])) continue;
      const Index from = label;
      label = 0;
      while (distances(label, i) > nearest[i]) ++label;
      moved(first + i, from);
    }
  }
}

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
inline Clusters lloyd(const Matrix<double>& points, const Matrix<double>& columns, Matrix<double> start,
                      double tolerance) {
  Clusters clusters{std::move(start), std::vector<Index>(points.rows()), Vector<double>(points.rows())};
  Matrix<double> sums = Matrix<double>::Zero(clusters.centres.rows(), points.cols());
  std::vector<double> sizes(sums.rows());
  const auto count_in = [&](Index point, Index cluster, double sign) {
    for (Index k = 0; k < points.cols(); ++k) sums(cluster, k) += sign * points(point, k);
    sizes[cluster] += sign;
  };
  assign_points(columns, clusters, [](Index, Index) {});
  for (Index i = 0; i < points.rows(); ++i) count_in(i, clusters.labels[i], 1);
  double moves = infinity<>;
  for (int iteration = 0; iteration < 300 && moves > tolerance; ++iteration) {
    Matrix<double> centres(sums.rows(), sums.cols());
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
    moves = (centres - clusters.centres).squaredNorm();
    clusters.centres.swap(centres);
    assign_points(columns, clusters, [&](Index point, Index from) {
      count_in(point, from, -1);
      count_in(point, clusters.labels[point], 1);
    });
  }
  return clusters;
}

}  // namespace detail

/// The points, one a row, grouped by their nearest centre.
inline Clusters clusters_around(const Matrix<double>& points, Matrix<double> centres) {
  Clusters clusters{std::move(centres), std::vector<Index>(points.rows()), Vector<double>(points.rows())};
  detail::assign_points(transpose_of(points), clusters, [](Index, Index) {});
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
    results[start] = detail::lloyd(points, columns, detail::starting_centres(points, columns, count, random),
                                   1e-4 * scatter / static_cast<double>(points.size()));
  });
  return std::move(*std::min_element(results.begin(), results.end(), [](const Clusters& a, const Clusters& b) {
    return a.distances.sum() < b.distances.sum();
  }));
}

}  // namespace oplearn

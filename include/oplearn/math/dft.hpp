// The discrete Fourier transform of any size in O(n log n): X_k = sum_j x_j exp(-2 pi i j k / n).
#pragma once

#include <cmath>
#include <complex>
#include <optional>
#include <span>
#include <vector>

#include "oplearn/core/large_matrix.hpp"
#include "oplearn/core/parallel.hpp"
#include "oplearn/math/lane_dft.hpp"
#include "oplearn/math/product.hpp"

namespace oplearn {
namespace detail {

/// Lines through an array. `run` of them start next to each other, and each such group `group_step` after the last.
struct DftLines {
  Complex* data;
  Index step;  ///< from one value of a line to the next
  Index run;
  Index group_step;

  Complex* line(Index i) const { return data + i / run * group_step + i % run; }
};

/// Copies lines `first` and on, of which there are `left`, into the lanes of `size` values, or else back.
template <bool Load>
void move_lines(const DftLines where, Index first, Index left, Phasors* values, Index size) {
  constexpr Index lanes = Phasors::Part::size;
  if (where.run == 1 && where.step == 1) {
    const View<double> lines{reinterpret_cast<double*>(where.line(first)), std::min(left, lanes), 2 * size,
                             2 * where.group_step};
    const View<double> parts{reinterpret_cast<double*>(values), 2 * size, lines.rows, lanes};
    return Load ? transpose(lines, parts) : transpose(parts, lines);
  }
  // Lanes past the end repeat the last line, whose own lane comes after them.
  std::array<Complex*, lanes> line;
  for (Index i = 0; i < lanes; ++i) line[i] = where.line(first + std::min(i, left - 1));
  const bool adjacent = left >= lanes && first % where.run + lanes <= where.run;
  for (Index at = 0, end = size * where.step; at < end; at += where.step, ++values) {
    // The processor does not foresee steps of a page or more.
    if (where.step >= 256 && at + 16 * where.step < end) {
      for (const Index i : {Index{0}, lanes / 2, lanes - 1}) __builtin_prefetch(line[i] + at + 16 * where.step);
    }
    if (adjacent) {
      Load ? values->load(line[0] + at) : values->store(line[0] + at);
      continue;
    }
#pragma GCC unroll 8
    for (Index i = lanes - 1; i >= 0; --i) Load ? values->set(i, line[i][at]) : void(line[i][at] = values->get(i));
  }
}

/// With `turns`, value k of line i's transform is also multiplied by turns(i k).
inline void transform_lines(const LaneDft& plan, Index count, DftLines from, DftLines to,
                            const Turns* turns = nullptr) {
  constexpr Index lanes = Phasors::Part::size;
  const Index size = plan.size();
  LaneDft::Buffer lane_turns(turns != nullptr ? size : 0);
  for (Index k = 0; k < std::ssize(lane_turns); ++k) {
    for (Index i = 0; i < lanes; ++i) lane_turns[k].set(i, (*turns)(i * k));
  }
  const Index share = std::max(8192 / plan.buffer_size(), divide_up(count, ThreadScope::available()));
  parallel_blocks(count, lanes * divide_up(share, lanes), [&](Index start, Index lines) {
    LaneDft::Buffer values(plan.buffer_size()), spare(values.size());
    for (Index first = start; first < start + lines; first += lanes) {
      move_lines<true>(from, first, count - first, values.data(), size);
      plan.transform(values, spare);
      for (Index k = 0; k < std::ssize(lane_turns); ++k) {
        values[k] = times(times(values[k], lane_turns[k]), (*turns)(first * k));
      }
      move_lines<false>(to, first, count - first, values.data(), size);
    }
  });
}

/// The transform of one line, folded into a matrix whose columns and rows fill the lanes and stay in cache.
class FoldedDft {
 public:
  /// The most rows, up to a square; 0 if they would be too few.
  static Index rows_for(Index size) {
    auto rows = static_cast<Index>(std::sqrt(size));
    while (size % rows != 0) --rows;
    return rows >= 8 ? rows : 0;
  }

  explicit FoldedDft(Index size) : down_(rows_for(size)), across_(size / down_.size()), turns_(size) {}

  /// A function for one thread, which transforms its values in place.
  auto transformer() const {
    const Index rows = down_.size(), columns = across_.size();
    return [=, this, halfway = large_matrix<Complex>(columns, rows)](std::span<Complex> values) mutable {
      transform_lines(down_, columns, {values.data(), columns, columns, 0}, {halfway.data(), 1, 1, rows}, &turns_);
      transform_lines(across_, rows, {halfway.data(), rows, rows, 0}, {values.data(), rows, rows, 0});
    };
  }

 private:
  LaneDft down_, across_;
  Turns turns_;
};

/// One line after another, for those that are too long or too few to go side by side. Threads share several lines,
/// which then stay on one core, or else the work on a single one.
inline void transform_long_lines(Index size, Index count, DftLines lines) {
  const bool folds = FoldedDft::rows_for(size) > 0;
  const Index padded = folds ? size : Chirp::padded_size(size);
  const FoldedDft plan(padded);
  std::optional<Chirp> chirp;
  if (!folds) chirp.emplace(size, plan.transformer());
  parallel_shares(count, 1, [&](Index first, Index some) {
    auto transform = plan.transformer();
    std::vector<Complex> copy(folds && lines.step == 1 ? 0 : padded);
    for (Index i = first; i < first + some; ++i) {
      Complex* const line = lines.line(i);
      if (copy.empty()) {
        transform(std::span(line, size));
        continue;
      }
      for (Index k = 0; k < size; ++k) copy[k] = line[k * lines.step];
      chirp ? chirp->apply(copy, transform) : transform(copy);
      for (Index k = 0; k < size; ++k) line[k * lines.step] = copy[k];
    }
  });
}

}  // namespace detail

/// Transforms each row in place over all axes of a grid of the given shape, whose last axis runs fastest. The inverse
/// includes the factor 1 / n.
inline void dft_rows(Matrix<std::complex<double>>& rows, const std::vector<Index>& shape, bool inverse = false) {
  if (inverse) rows = rows.conjugate();
  Index stride = rows.cols();
  for (const Index size : shape) {
    require_range("the size of a Fourier transform", size, 1, Index{1} << 30);
    require(stride % size == 0, "a grid of ", join(shape, " x "), " points does not have ", rows.cols(), " values");
    stride /= size;
    const detail::DftLines lines{rows.data(), stride, stride, size * stride};
    const Index count = rows.size() / size;
    if (size > 2048 || (size >= 256 && count < 4)) {
      detail::transform_long_lines(size, count, lines);
    } else if (size > 1 && count > 0) {
      detail::transform_lines(detail::LaneDft(size), count, lines, lines);
    }
  }
  if (inverse) rows = rows.conjugate() * (static_cast<double>(stride) / static_cast<double>(rows.cols()));
}

/// The same for real rows: the real parts of their transforms, and below them the imaginary parts.
inline Matrix<double> dft_of_real_rows(const Matrix<double>& rows, const std::vector<Index>& shape) {
  // Two rows go together, as the real and the imaginary part. Their symmetry about frequency 0 parts them again.
  const Index count = rows.rows(), size = rows.cols();
  Matrix<std::complex<double>> pairs = large_matrix<std::complex<double>>(divide_up(count, 2), size);
  // Calls visit(pair, its first row, its second or the first again, first value, end).
  const auto for_each_stretch = [&](const auto& visit) {
    parallel_blocks(pairs.size(), 1 << 14, [&](Index start, Index some) {
      for (Index pair = start / size; pair * size < start + some; ++pair) {
        visit(&pairs(pair, 0), 2 * pair, std::min(2 * pair + 1, count - 1), std::max<Index>(0, start - pair * size),
              std::min(size, start + some - pair * size));
      }
    });
  };
  // Rows of unlike sizes must not take on each other's rounding errors.
  Vector<double> scales = Vector<double>::Ones(count);
  parallel_blocks(count - count % 2, 1 + (1 << 15) / size, [&](Index first, Index some) {
    for (Index i = first; i < first + some; ++i) scales[i] = std::max(rows.row(i).cwiseAbs().maxCoeff(), 1e-300);
  });
  for_each_stretch([&](std::complex<double>* pair, Index row, Index other, Index first, Index end) {
    const double a = 1 / scales[row], b = other > row ? 1 / scales[other] : 0;
    const double *real = &rows(row, 0), *imaginary = &rows(other, 0);
    for (Index k = first; k < end; ++k) pair[k] = {a * real[k], b * imaginary[k]};
  });
  dft_rows(pairs, shape);

  const Index length = shape.back();
  std::vector<Index> mirrors{0};  // of each line along the last axis
  for (std::size_t a = 0; a + 1 < shape.size(); ++a) {
    std::vector<Index> finer;
    for (const Index outer : mirrors) {
      for (Index k = 0; k < shape[a]; ++k) finer.push_back(outer * shape[a] + (k > 0 ? shape[a] - k : 0));
    }
    mirrors.swap(finer);
  }
  require(std::ssize(mirrors) * length == size, "a grid of ", join(shape, " x "), " points does not have ", size,
          " values");
  Matrix<double> parts = large_matrix<double>(2 * count, size);
  for_each_stretch([&](const std::complex<double>* pair, Index row, Index other, Index first, Index end) {
    double *real = &parts(row, 0), *imaginary = &parts(count + row, 0);
    double *other_real = &parts(other, 0), *other_imaginary = &parts(count + other, 0);
    const double scale = scales[row] / 2, other_scale = scales[other] / 2;
    const auto part = [=](Index at, Index mirror) {
      const double a = pair[at].real(), b = pair[at].imag(), c = pair[mirror].real(), d = pair[mirror].imag();
      // A row without a partner is its own other row, and so comes last.
      other_real[at] = other_scale * (b + d);
      other_imaginary[at] = other_scale * (c - a);
      real[at] = scale * (a + c);
      imaginary[at] = scale * (b - d);
    };
    for (Index line = first / length, at = first; at < end; ++line) {
      const Index start = line * length, mirror = mirrors[line] * length, stop = std::min(end, start + length);
      if (at == start) part(at++, mirror);
      for (; at < stop; ++at) part(at, mirror + length + start - at);
    }
  });
  return parts;
}

/// The frequency of each value of a transform, in cycles per sample: 0 first, and the negative ones last.
inline Vector<double> dft_frequencies(Index size) {
  Vector<double> frequencies(size);
  for (Index k = 0; k < size; ++k) {
    frequencies[k] = static_cast<double>(2 * k < size ? k : k - size) / static_cast<double>(size);
  }
  return frequencies;
}

}  // namespace oplearn

// Many small complex matrices side by side, one per lane, so that their products run in vector registers.
#pragma once

#include <type_traits>

#include "oplearn/math/packet.hpp"

namespace oplearn {

/// An entry is `lanes` consecutive real parts; the imaginary ones lie `imaginary` further on.
template <class T>
struct ComplexLanes {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index lanes = 0;
  Index imaginary = lanes;
  Index col_stride = 2 * lanes;
  Index row_stride = cols * col_stride;
  bool conjugated = false;

  T* at(Index i, Index j) const { return data + i * row_stride + j * col_stride; }
  operator ComplexLanes<const T>() const {
    return {data, rows, cols, lanes, imaginary, col_stride, row_stride, conjugated};
  }
  ComplexLanes transpose() const { return {data, cols, rows, lanes, imaginary, row_stride, col_stride, conjugated}; }
  ComplexLanes conjugate() const { return {data, rows, cols, lanes, imaginary, col_stride, row_stride, !conjugated}; }
  ComplexLanes adjoint() const { return transpose().conjugate(); }
};

template <class Scalar>
using ConstLanes = std::type_identity_t<ComplexLanes<const Scalar>>;

enum class Write { replace, add };

namespace detail {

/// The lanes from `first` on, `Width` at a time and then fewer.
template <int Width, class Scalar>
[[gnu::flatten]] void lane_sums(ConstLanes<Scalar> a, ConstLanes<Scalar> b, ComplexLanes<Scalar> c, bool entrywise,
                                Write write, Index first) {
  using Block = Eigen::Array<Scalar, Width, 1>;
  using Read = Eigen::Map<const Block>;
  const Scalar a_sign = a.conjugated ? -1 : 1;
  const Scalar b_sign = b.conjugated ? -1 : 1;
  const Index depth = entrywise ? 1 : a.cols;
  for (; first + Width <= c.lanes; first += Width) {
    for (Index i = 0; i < c.rows; ++i) {
      for (Index j = 0; j < c.cols; ++j) {
        Block rr = Block::Zero(), ii = rr, ri = rr, ir = rr;
        const Scalar* x = a.at(i, entrywise ? j : 0) + first;
        const Scalar* y = b.at(entrywise ? i : 0, j) + first;
        for (Index k = 0; k < depth; ++k, x += a.col_stride, y += b.row_stride) {
          rr += Read(x) * Read(y);
          ii += Read(x + a.imaginary) * Read(y + b.imaginary);
          ri += Read(x) * Read(y + b.imaginary);
          ir += Read(x + a.imaginary) * Read(y);
        }
        Scalar* const z = c.at(i, j) + first;
        rr -= (a_sign * b_sign) * ii;
        ri = b_sign * ri + a_sign * ir;
        if (write == Write::add) {
          rr += Read(z);
          ri += Read(z + c.imaginary);
        }
        Eigen::Map<Block>{z} = rr;
        Eigen::Map<Block>{z + c.imaginary} = ri;
      }
    }
  }
  if constexpr (Width > 1) {
    if (first < c.lanes) lane_sums<(Width > 4 ? Width / 2 : 1)>(a, b, c, entrywise, write, first);
  }
}

}  // namespace detail

/// c = a b in every lane.
template <class Scalar>
void lane_product(ConstLanes<Scalar> a, ConstLanes<Scalar> b, ComplexLanes<Scalar> c, Write write = Write::replace) {
  detail::lane_sums<simd::widest<Scalar>>(a, b, c, false, write, 0);
}

/// c(i, j) = a(i, j) b(i, j) in every lane. c may be a or b.
template <class Scalar>
void lane_entrywise(ConstLanes<Scalar> a, ConstLanes<Scalar> b, ComplexLanes<Scalar> c, Write write = Write::replace) {
  detail::lane_sums<simd::widest<Scalar>>(a, b, c, true, write, 0);
}

}  // namespace oplearn

// Many small complex matrices side by side, one per lane, so that their products run in vector registers.
#pragma once

#include <algorithm>
#include <type_traits>

#include "oplearn/math/packet.hpp"

// Registers are template arguments here, and GCC remarks that their alignment attribute is not part of the type.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"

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
  ComplexLanes block(Index i, Index j, Index height, Index width) const {
    return {at(i, j), height, width, lanes, imaginary, col_stride, row_stride, conjugated};
  }
  ComplexLanes row(Index i) const { return block(i, 0, 1, cols); }
  ComplexLanes transpose() const { return {data, cols, rows, lanes, imaginary, row_stride, col_stride, conjugated}; }
  ComplexLanes conjugate() const { return {data, rows, cols, lanes, imaginary, col_stride, row_stride, !conjugated}; }
  ComplexLanes adjoint() const { return transpose().conjugate(); }
};

template <class Scalar>
using ConstLanes = std::type_identity_t<ComplexLanes<const Scalar>>;

enum class Write { replace, add };

namespace detail {

/// `Width` lanes at a time, or fewer if there are not so many. The last register overlaps the one before.
template <int Width, class Scalar>
[[gnu::flatten]] void lane_sums(ConstLanes<Scalar> a, ConstLanes<Scalar> b, ComplexLanes<Scalar> c, bool entrywise,
                                Write write) {
  using Packet = simd::Packet<Scalar, Width>;
  using simd::pmadd;
  constexpr int width = simd::lanes<Packet>;
  if constexpr (width > 1) {
    if (c.lanes < width) return lane_sums<width / 2>(a, b, c, entrywise, write);
  }
  const auto load = [](const Scalar* values) { return simd::ploadu<Packet>(values); };
  const Packet zero = simd::pset1<Packet>(Scalar{0});
  const Packet a_sign = simd::pset1<Packet>(Scalar(a.conjugated ? -1 : 1));
  const Packet b_sign = simd::pset1<Packet>(Scalar(b.conjugated ? -1 : 1));
  const Packet square_sign = simd::pset1<Packet>(Scalar(a.conjugated == b.conjugated ? -1 : 1));
  const Index depth = entrywise ? 1 : a.cols;
  for (Index done = 0; done < c.lanes; done += width) {
    const Index first = std::min(done, c.lanes - width);
    const auto store = [&](Scalar* entry, const Packet& values) {
      if (first == done) return simd::pstoreu(entry + first, values);
      const Packet finished = load(entry + done - width);
      simd::pstoreu(entry + first, values);
      simd::pstoreu(entry + done - width, finished);
    };
    for (Index i = 0; i < c.rows; ++i) {
      for (Index j = 0; j < c.cols; ++j) {
        Packet rr = zero, ii = zero, ri = zero, ir = zero;
        const Scalar* x = a.at(i, entrywise ? j : 0) + first;
        const Scalar* y = b.at(entrywise ? i : 0, j) + first;
        for (Index k = 0; k < depth; ++k, x += a.col_stride, y += b.row_stride) {
          rr = pmadd(load(x), load(y), rr);
          ii = pmadd(load(x + a.imaginary), load(y + b.imaginary), ii);
          ri = pmadd(load(x), load(y + b.imaginary), ri);
          ir = pmadd(load(x + a.imaginary), load(y), ir);
        }
        Scalar* const z = c.at(i, j);
        rr = pmadd(square_sign, ii, rr);
        ri = pmadd(b_sign, ri, simd::pmul(a_sign, ir));
        if (write == Write::add) {
          rr = simd::padd(rr, load(z + first));
          ri = simd::padd(ri, load(z + c.imaginary + first));
        }
        store(z, rr);
        store(z + c.imaginary, ri);
      }
    }
  }
}

}  // namespace detail

/// c = a b in every lane.
template <class Scalar>
void lane_product(ConstLanes<Scalar> a, ConstLanes<Scalar> b, ComplexLanes<Scalar> c, Write write = Write::replace) {
  detail::lane_sums<simd::widest<Scalar>>(a, b, c, false, write);
}

/// c(i, j) = a(i, j) b(i, j) in every lane. c may be a or b.
template <class Scalar>
void lane_entrywise(ConstLanes<Scalar> a, ConstLanes<Scalar> b, ComplexLanes<Scalar> c, Write write = Write::replace) {
  detail::lane_sums<simd::widest<Scalar>>(a, b, c, true, write);
}

}  // namespace oplearn

#pragma GCC diagnostic pop

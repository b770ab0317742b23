// The one place that names Eigen's SIMD primitives, which hide the instruction set.
#pragma once

#include <type_traits>

#include "oplearn/core/types.hpp"

// Registers are template arguments here, and GCC remarks that their alignment attribute is not part of the type.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"

namespace oplearn::simd {

using Eigen::internal::PacketBlock;
using Eigen::internal::padd;
using Eigen::internal::pdiv;
using Eigen::internal::ploadu;
using Eigen::internal::pmadd;
using Eigen::internal::pmul;
using Eigen::internal::predux;
using Eigen::internal::pset1;
using Eigen::internal::psqrt;
using Eigen::internal::pstoreu;
using Eigen::internal::psub;
using Eigen::internal::ptranspose;

/// Values in the widest register.
template <class Scalar>
inline constexpr int widest = Eigen::internal::packet_traits<Scalar>::size;

template <class Packet>
inline constexpr int lanes = Eigen::internal::unpacket_traits<Packet>::size;

/// The widest register of at most `Size` values, a power of two, or the scalar itself.
template <class Scalar, int Size = widest<Scalar>>
using Packet = std::conditional_t<
    (Eigen::internal::unpacket_traits<typename Eigen::internal::find_best_packet<Scalar, Size>::type>::size <= Size),
    typename Eigen::internal::find_best_packet<Scalar, Size>::type, Scalar>;

#if defined(EIGEN_VECTORIZE_AVX512) || EIGEN_ARCH_ARM64
inline constexpr int registers = 32;
#else
inline constexpr int registers = 16;
#endif

}  // namespace oplearn::simd

#pragma GCC diagnostic pop

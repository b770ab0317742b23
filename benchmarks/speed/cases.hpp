// How a case is registered, and how its arithmetic is compared with the machine's peak.
#pragma once

#include <benchmark/benchmark.h>

#include "oplearn/core/parallel.hpp"
#include "oplearn/core/report.hpp"
#include "oplearn/math/packet.hpp"

namespace oplearn::speed {

/// Registers a case that reports microseconds on the clock, whatever threads it uses.
template <class Case>
bool add_case(const std::string& name, const Case& run) {
  benchmark::RegisterBenchmark(name.c_str(), run)->Unit(benchmark::kMicrosecond)->UseRealTime();
  return true;
}

/// Operations a second that one core reaches with nothing but multiply-adds on registers: the best of 20 spells.
template <class Scalar>
double measure_core_peak() {
  using Packet = simd::Packet<Scalar>;
  constexpr int chains = 12;  // enough independent sums to hide their latency
  constexpr int rounds = 1'000'000;
  double best = 0;
  for (int spell = 0; spell < 20; ++spell) {
    Scalar half = 0.5;
    benchmark::DoNotOptimize(half);
    const Packet factor = simd::pset1<Packet>(half);
    Packet sums[chains];
#pragma GCC unroll 12
    for (int i = 0; i < chains; ++i) sums[i] = simd::pset1<Packet>(half + static_cast<Scalar>(i));
    const Stopwatch watch;
    for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
      for (Packet& sum : sums) sum = simd::pmadd(sum, factor, factor);
    }
    Scalar total = 0;
#pragma GCC unroll 12
    for (const Packet& sum : sums) total += simd::predux(sum);
    benchmark::DoNotOptimize(total);
    best = std::max(best, 2.0 * simd::lanes<Packet> * chains * rounds / watch.seconds());
  }
  return best;
}

/// Reports the share of the peak of `cores` cores, for a case that needs `operations` in each iteration.
template <class Scalar>
void count_operations(benchmark::State& state, double operations, int cores = ThreadScope::available()) {
  // The best so far, as a shared machine is slow for seconds at a time.
  static double core_peak = 0;
  core_peak = std::max(core_peak, measure_core_peak<Scalar>());
  state.counters["peak_share"] = {operations / (cores * core_peak), benchmark::Counter::kIsIterationInvariantRate};
}

}  // namespace oplearn::speed

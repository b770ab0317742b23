// Cao, Goswami and Karniadakis, "Laplace neural operator for solving differential equations".
#pragma once

#include <complex>

#include "oplearn/math/complex_lanes.hpp"
#include "oplearn/math/grid_transform.hpp"
#include "oplearn/math/short_rows.hpp"
#include "oplearn/nn/field_layer.hpp"

namespace oplearn {

/// Each pair of an input and an output channel is a linear system with poles mu and residues beta, which starts at
/// rest. A period lasts 2 pi, so the angular frequencies w are whole numbers. With the input's spectrum a and, for each
/// axis, R(pole, w) = 1 / (i w - mu) and E(pole, t) = exp(mu t), where * is entry by entry:
///
///   steady = Re inverse transform of a * (R1' beta R2),   transient = Re E1' (beta * (R1 a R2')) E2
///
/// The lanes of every product are the input channels. On one axis R1 = 1 and E1 = -1. There the points are folded into
/// lines, as exp(mu t) is its value at the start of a line times that along it, so the tables hold no long axis.
template <class Scalar>
class LaplaceLayer final : public FieldLayer<Scalar> {
 public:
  using typename FieldLayer<Scalar>::Buffers;
  using typename FieldLayer<Scalar>::Gradient;

  LaplaceLayer(ParameterLayout& layout, const std::array<EvenAxis, 2>& axes, const std::array<Band, 2>& bands,
               Index channels, Index poles, bool two_axes)
      : times_(two_axes ? axes : folded(axes[1])),
        bands_(bands),
        poles_{two_axes ? poles : 1, poles},
        first_axis_(two_axes ? 0 : 1),
        channels_(channels),
        transform_(axes, bands, channels) {
    require_range("the number of poles", poles, 1, 256);
    for (Index a = first_axis_; a < 2; ++a) pole_offsets_[a] = layout.add(2 * channels * channels, poles);
    residue_offset_ = layout.add(2 * channels * channels, poles_[0] * poles);
    table_size_ = Tables<Scalar>(*this, nullptr, 0).arena.used();
    step_size_ = Steps(*this, nullptr).arena.used();
    require_range("channels x channels x (points + modes) x poles", channels * table_size_, 1, parameter_limit);
  }

  /// Of one output channel and axis, 1 x poles. They hold log(-Re mu), which keeps the poles stable, and Im mu.
  template <class T>
  ComplexLanes<T> poles(T* parameters, Index axis, Index output) const {
    return {parameters + pole_offsets_[axis] + output * poles_[axis] * 2 * channels_, 1, poles_[axis], channels_};
  }
  template <class T>
  ComplexLanes<T> residues(T* parameters, Index output) const {
    return {parameters + residue_offset_ + output * poles_[0] * poles_[1] * 2 * channels_, poles_[0], poles_[1],
            channels_};
  }

  void initialise(Scalar* parameters, Random& random) const override {
    for (Index i = pole_offsets_[first_axis_]; i < residue_offset_; ++i) {
      const bool decay = (i - pole_offsets_[first_axis_]) / channels_ % 2 == 0;
      parameters[i] = static_cast<Scalar>(decay ? random.uniform(-1, 1) : random.uniform(-3, 3));
    }
    const Index count = channels_ * poles_[0] * poles_[1];
    for (Index i = 0; i < 2 * channels_ * count; ++i) {
      parameters[residue_offset_ + i] =
          static_cast<Scalar>(random.uniform(-1, 1) / std::sqrt(static_cast<double>(count)));
    }
  }

  Index shared_size() const override { return channels_ * table_size_; }
  Index tape_size(Index rows) const override { return rows * (spectrum_size() + channels_ * step_size_); }
  Index work_size(Index /*rows*/) const override { return Work(*this, nullptr).arena.used(); }

  void share(const Scalar* parameters, Scalar* shared) const override {
    parallel_for(channels_, [&](Index o) {
      const Tables<Scalar> tables(*this, shared, o);
      if (first_axis_ == 1) {
        std::fill_n(tables.r[0].data, 2 * channels_, Scalar{0});
        std::fill_n(tables.r[0].data, channels_, Scalar{1});
      }
      for (Index a = first_axis_; a < 2; ++a) fill_responses(poles(parameters, a, o), a, tables.r[a]);
      for (Index a = 0; a < 2; ++a) fill_decays(poles(parameters, std::max(a, first_axis_), o), a, tables.e[a]);
      lane_product(residues(parameters, o), tables.r[1], tables.beta_r);
      lane_product(tables.r[0].transpose(), tables.beta_r, tables.transfer);
    });
  }

  void forward(Weights<Scalar> weights, ConstView<Scalar> v, View<Scalar> out, Buffers buffers) const override {
    const Work work(*this, buffers.work);
    for (Index i = 0; i < v.rows; ++i) {
      Scalar* const tape = buffers.tape + tape_size(i);
      transform_.forward(v.row(i), parts(tape), work.transform);
      for (Index o = 0; o < channels_; ++o) {
        const Tables<const Scalar> tables(*this, weights.shared, o);
        const Steps steps(*this, tape + spectrum_size() + o * step_size_);
        lane_entrywise(spectrum(tape), tables.transfer, spectrum(work.by_mode));
        sum_lanes({work.by_mode, 2 * transform_.modes(), channels_}, work.mixed + o);
        lane_product(tables.r[0], spectrum(tape), steps.r_a);
        lane_product(steps.r_a, tables.r[1].transpose(), steps.r_a_r);
        lane_entrywise(residues(weights.parameters, o), steps.r_a_r, steps.amplitudes);
        for (Index p = 0; p < line_poles(); ++p) {
          lane_product(amplitudes_of(steps, p).conjugate(), decays_of(tables, p).conjugate(), steps.lines.row(p));
        }
        add_transient(tables.e[0], steps.lines, work, out.row(i) + o);
      }
      transform_.add_adjoint(parts(work.mixed), out.row(i), work.transform);
    }
  }

  // A complex value's derivative is that in its real part plus i times that in its imaginary part. It goes back
  // through a product by the other factor's adjoint.
  void backward(Weights<Scalar> weights, ConstView<Scalar> d_out, Buffers buffers, Gradient gradient,
                View<Scalar> dv) const override {
    const Work work(*this, buffers.work);
    const Steps d(*this, work.steps);
    const View<Scalar> d_transient = work.by_point;
    std::fill(d_transient.data + transform_.points(), d_transient.row(d_transient.rows), Scalar{0});
    const ComplexLanes<Scalar> d_steady = spectrum(work.by_mode);
    for (Index i = 0; i < dv.rows; ++i) {
      Scalar* const tape = buffers.tape + tape_size(i);
      transform_.forward(d_out.row(i), parts(work.mixed), work.transform);
      for (Index o = 0; o < channels_; ++o) {
        const Tables<const Scalar> tables(*this, weights.shared, o);
        fill_lanes(work.mixed + o, {work.by_mode, 2 * transform_.modes(), channels_});
        for (Index k = 0; k < transform_.points(); ++k) d_transient.data[k] = d_out(i, k * channels_ + o);
        for (Index p = 0; p < line_poles(); ++p) {
          multiply(transposed(d_transient), of_pole(tables.e[0], p), of_pole(d.lines, p));
          lane_product(d.lines.row(p).conjugate(), decays_of(tables, p).adjoint(), amplitudes_of(d, p));
        }
        lane_entrywise(residues(weights.parameters, o).conjugate(), d.amplitudes, d.r_a_r);
        lane_product(d.r_a_r, tables.r[1].conjugate(), d.r_a);
        lane_product(tables.r[0].adjoint(), d.r_a, spectrum(work.d_spectrum), o == 0 ? Write::replace : Write::add);
        lane_entrywise(tables.transfer.conjugate(), d_steady, spectrum(work.d_spectrum), Write::add);
        if (gradient.parameters == nullptr) continue;
        const Tables<Scalar> seeds(*this, gradient.seeds, o);
        const Steps steps(*this, tape + spectrum_size() + o * step_size_);
        lane_entrywise(spectrum(tape).conjugate(), d_steady, seeds.transfer, Write::add);
        for (Index p = 0; p < line_poles(); ++p) {
          lane_product(amplitudes_of(steps, p).adjoint(), d.lines.row(p).conjugate(), decays_of(seeds, p), Write::add);
          multiply_add(d_transient, of_pole(steps.lines, p), of_pole(seeds.e[0], p));
        }
        lane_entrywise(steps.r_a_r.conjugate(), d.amplitudes, residues(gradient.parameters, o), Write::add);
        lane_product(d.r_a_r.transpose(), steps.r_a.conjugate(), seeds.r[1], Write::add);
        if (first_axis_ == 0) lane_product(d.r_a, spectrum(tape).adjoint(), seeds.r[0], Write::add);
      }
      transform_.add_adjoint(parts(work.d_spectrum), dv.row(i), work.transform);
    }
  }

  void backward_shared(Weights<Scalar> weights, Gradient gradient) const override {
    parallel_for(channels_, [&](Index o) {
      const Tables<const Scalar> tables(*this, weights.shared, o);
      const Tables<Scalar> seeds(*this, gradient.seeds, o);
      lane_product(tables.beta_r.conjugate(), seeds.transfer.transpose(), seeds.r[0], Write::add);
      lane_product(tables.r[0].conjugate(), seeds.transfer, seeds.beta_r);
      lane_product(residues(weights.parameters, o).adjoint(), seeds.beta_r, seeds.r[1], Write::add);
      lane_product(seeds.beta_r, tables.r[1].adjoint(), residues(gradient.parameters, o), Write::add);
      // dR / dmu = R^2 and dE / dmu = t E. Both gather in the seeds of R.
      for (Index a = first_axis_; a < 2; ++a) {
        for (int twice = 0; twice < 2; ++twice) lane_entrywise(tables.r[a].conjugate(), seeds.r[a], seeds.r[a]);
      }
      for (Index a = 0; a < 2; ++a) {
        lane_entrywise(tables.e[a].conjugate(), seeds.e[a], seeds.e[a]);
        add_time_weighted(seeds.e[a], a, seeds.r[std::max(a, first_axis_)]);
      }
      for (Index a = first_axis_; a < 2; ++a) {
        add_pole_gradient(poles(weights.parameters, a, o), seeds.r[a], poles(gradient.parameters, a, o));
      }
    });
  }

 private:
  template <class T>
  ComplexLanes<T> take(Arena<T>& arena, Index rows, Index cols) const {
    return {arena.take(rows * cols * 2 * channels_), rows, cols, channels_};
  }

  /// Of one output channel: what the parameters alone decide, or the seeds of that.
  template <class T>
  struct Tables {
    Arena<T> arena;
    std::array<ComplexLanes<T>, 2> r, e;
    ComplexLanes<T> beta_r, transfer;

    Tables(const LaplaceLayer& layer, T* shared, Index output) : arena(shared + output * layer.table_size_) {
      for (int a = 0; a < 2; ++a) {
        r[a] = layer.take(arena, layer.poles_[a], layer.bands_[a].count);
        e[a] = layer.take(arena, layer.line_poles(), layer.times_[a].size);
      }
      beta_r = layer.take(arena, layer.poles_[0], layer.bands_[1].count);
      transfer = layer.take(arena, layer.bands_[0].count, layer.bands_[1].count);
    }
  };

  /// The partial products of one sample's transient in one output channel.
  struct Steps {
    Arena<Scalar> arena;
    ComplexLanes<Scalar> r_a, r_a_r, amplitudes;
    ComplexLanes<Scalar> lines;  ///< conjugated, so that the real part of a product with them is a plain sum

    Steps(const LaplaceLayer& layer, Scalar* buffer)
        : arena(buffer),
          r_a(layer.take(arena, layer.poles_[0], layer.bands_[1].count)),
          r_a_r(layer.take(arena, layer.poles_[0], layer.poles_[1])),
          amplitudes(layer.take(arena, layer.poles_[0], layer.poles_[1])),
          lines(layer.take(arena, layer.line_poles(), layer.times_[1].size)) {}
  };

  struct Work {
    Arena<Scalar> arena;
    Scalar *transform, *steps;
    View<Scalar> by_point, line;
    Scalar *by_mode, *mixed, *d_spectrum;

    Work(const LaplaceLayer& layer, Scalar* buffer)
        : arena(buffer),
          transform(arena.take(layer.transform_.work_size())),
          steps(arena.take(layer.step_size_)),
          by_point(arena.take(layer.times_[0].size, layer.times_[1].size)),
          line(arena.take(2 * layer.channels_, by_point.cols)),
          by_mode(arena.take(layer.spectrum_size())),
          mixed(arena.take(layer.spectrum_size())),
          d_spectrum(arena.take(layer.spectrum_size())) {}
  };

  static std::array<EvenAxis, 2> folded(const EvenAxis& axis) {
    const Index length = std::min(axis.size, 16 * divide_up(static_cast<Index>(std::sqrt(axis.size)), 16));
    return {
        {{divide_up(axis.size, length), axis.first, static_cast<double>(length) * axis.step}, {length, 0, axis.step}}};
  }

  /// Each pole of the first axis meets all poles along a line. On one axis it meets only itself.
  Index line_poles() const { return poles_[1]; }
  ComplexLanes<Scalar> amplitudes_of(const Steps& steps, Index p) const {
    return first_axis_ == 0 ? steps.amplitudes.row(p) : steps.amplitudes.block(0, p, 1, 1);
  }
  template <class T>
  ComplexLanes<T> decays_of(const Tables<T>& tables, Index p) const {
    return first_axis_ == 0 ? tables.e[1] : tables.e[1].row(p);
  }

  Index spectrum_size() const { return 2 * transform_.modes() * channels_; }
  View<Scalar> parts(Scalar* values) const { return {values, 2, spectrum_size() / 2}; }
  /// All real parts, and then all imaginary ones.
  ComplexLanes<Scalar> spectrum(Scalar* values) const {
    return {values, bands_[0].count, bands_[1].count, channels_, spectrum_size() / 2, channels_};
  }
  /// One pole's row as a real matrix: points x (real and imaginary parts of the input channels).
  template <class T>
  static View<T> of_pole(ComplexLanes<T> values, Index p) {
    return {values.at(p, 0), values.cols, 2 * values.lanes};
  }
  double time(Index axis, Index i) const { return 2 * std::numbers::pi * times_[axis].at(i); }

  /// Adds Re E1' lines, summed over the input channels, to one channel of a field.
  void add_transient(ConstLanes<Scalar> e, ComplexLanes<Scalar> lines, const Work& work, Scalar* channel) const {
    for (Index p = 0; p < line_poles(); ++p) {
      transpose(of_pole(lines, p), work.line);
      p == 0 ? multiply(of_pole(e, p), work.line, work.by_point)
             : multiply_add(of_pole(e, p), work.line, work.by_point);
    }
    for (Index k = 0; k < transform_.points(); ++k) channel[k * channels_] += work.by_point.data[k];
  }

  /// From each row to one channel of a field, and back.
  static void sum_lanes(ConstView<Scalar> lanes, Scalar* channel) {
    using Four = Eigen::Array<Scalar, 4, 1>;
    for (Index i = 0; i < lanes.rows; ++i, channel += lanes.cols) {
      Four sums = Four::Zero();
      Index j = 0;
      for (; j + 4 <= lanes.cols; j += 4) sums += Eigen::Map<const Four>(&lanes(i, j));
      Scalar sum = sums.sum();
      for (; j < lanes.cols; ++j) sum += lanes(i, j);
      *channel = sum;
    }
  }
  static void fill_lanes(const Scalar* channel, View<Scalar> lanes) {
    for (Index i = 0; i < lanes.rows; ++i) flat(lanes.middle_rows(i, 1)).setConstant(channel[i * lanes.cols]);
  }

  /// Calls fill(pole, store) for each pole and input channel, where store(i, value) writes entry i of that pole's row.
  template <class Fill>
  void for_each_pole(ComplexLanes<const Scalar> mu, ComplexLanes<Scalar> table, const Fill& fill) const {
    for (Index k = 0; k < mu.cols; ++k) {
      for (Index c = 0; c < channels_; ++c) {
        const std::complex<double> pole(-std::exp(mu.at(0, k)[c]), mu.at(0, k)[channels_ + c]);
        fill(pole, [&](Index i, std::complex<double> value) {
          table.at(k, i)[c] = static_cast<Scalar>(value.real());
          table.at(k, i)[channels_ + c] = static_cast<Scalar>(value.imag());
        });
      }
    }
  }

  void fill_responses(ComplexLanes<const Scalar> mu, Index a, ComplexLanes<Scalar> r) const {
    for_each_pole(mu, r, [&](std::complex<double> pole, const auto& store) {
      for (Index l = 0; l < r.cols; ++l) {
        const double gap = static_cast<double>(bands_[a].lowest + l) - pole.imag();
        const double size = 1 / (pole.real() * pole.real() + gap * gap);
        store(l, {-pole.real() * size, -gap * size});
      }
    });
  }

  void fill_decays(ComplexLanes<const Scalar> mu, Index a, ComplexLanes<Scalar> e) const {
    // The root of the step turns the unitary transform into Fourier coefficients.
    const double scale = a < first_axis_ ? -1 : std::sqrt(std::abs(times_[a].step));
    for_each_pole(mu, e, [&](std::complex<double> pole, const auto& store) {
      const std::complex<double> ratio = std::exp(pole * (time(a, 1) - time(a, 0)));
      std::complex<double> value = scale * std::exp(pole * time(a, 0));
      for (Index i = 0; i < e.cols; ++i) {
        store(i, value);
        value = std::norm(value) > 1e-30 ? value * ratio : 0;  // subnormal numbers are slow
      }
    });
  }

  /// To the first entry of each pole's row.
  void add_time_weighted(ComplexLanes<Scalar> e, Index a, ComplexLanes<Scalar> sums) const {
    for (Index k = 0; k < e.rows; ++k) {
      for (Index i = 0; i < e.cols; ++i) {
        add_multiple(static_cast<Scalar>(time(a, i)), e.at(k, i), sums.at(k, 0), 2 * channels_);
      }
    }
  }

  /// Sums the derivatives in mu along each pole's row, which it overwrites.
  void add_pole_gradient(ComplexLanes<const Scalar> mu, ComplexLanes<Scalar> terms,
                         ComplexLanes<Scalar> gradient) const {
    const Index size = 2 * channels_;
    for (Index k = 0; k < mu.cols; ++k) {
      for (Index l = 1; l < terms.cols; ++l) add_multiple(Scalar{1}, terms.at(k, l), terms.at(k, 0), size);
      for (Index c = 0; c < channels_; ++c) terms.at(k, 0)[c] *= -std::exp(mu.at(0, k)[c]);
      add_multiple(Scalar{1}, terms.at(k, 0), gradient.at(0, k), size);
    }
  }

  std::array<EvenAxis, 2> times_;  ///< of the starts of lines, and along a line
  std::array<Band, 2> bands_;
  std::array<Index, 2> poles_;
  Index first_axis_;  ///< that has poles
  Index channels_;
  GridTransform<Scalar> transform_;
  std::array<Index, 2> pole_offsets_{};
  Index residue_offset_ = 0;
  Index table_size_ = 0;
  Index step_size_ = 0;
};

}  // namespace oplearn

// Li et al., "Fourier Neural Operator for Parametric Partial Differential Equations".
#pragma once

#include "oplearn/math/grid_transform.hpp"
#include "oplearn/nn/field_layer.hpp"

namespace oplearn {

/// Multiplies each of some Fourier modes by a complex channels x channels matrix of its own, and drops the others.
/// The parameters are, for each mode, that matrix's real and then its imaginary part.
template <class Scalar>
class FourierLayer final : public FieldLayer<Scalar> {
 public:
  using typename FieldLayer<Scalar>::Buffers;
  using typename FieldLayer<Scalar>::Gradient;

  FourierLayer(ParameterLayout& layout, const std::array<EvenAxis, 2>& axes, const std::array<Band, 2>& bands,
               Index channels)
      : channels_(channels),
        offset_(layout.add(2 * channels * channels, bands[0].count * bands[1].count)),
        transform_(axes, bands, channels) {}

  void initialise(Scalar* parameters, Random& random) const override {
    const double bound = 1 / std::sqrt(static_cast<double>(channels_));
    for (Index i = 0; i < place(transform_.modes(), 0) - offset_; ++i) {
      parameters[offset_ + i] = static_cast<Scalar>(random.uniform(-bound, bound));
    }
  }

  Index tape_size(Index rows) const override { return 4 * rows * stride(); }
  Index work_size(Index rows) const override {
    return 6 * rows * stride() + std::max(transform_.work_size(), channels_ * channels_);
  }

  // With real and imaginary parts as rows, z (A + i B) = z A + (i z) B takes two real products.
  void forward(Weights<Scalar> weights, ConstView<Scalar> v, View<Scalar> out, Buffers buffers) const override {
    const View<Scalar> mixed = spectra(buffers.work, v.rows, 0);
    Scalar* const work = spectra(buffers.work, v.rows, 3).data;
    const auto z = analyse(v, buffers.tape, 1, work);
    for (Index m = 0; m < transform_.modes(); ++m) {
      multiply(mode(z[0], m), matrix(weights.parameters, m, 0), mode(mixed, m));
      multiply_add(mode(z[1], m), matrix(weights.parameters, m, 1), mode(mixed, m));
    }
    synthesise(mixed, out, work);
  }

  void backward(Weights<Scalar> weights, ConstView<Scalar> d_out, Buffers buffers, Gradient gradient,
                View<Scalar> dv) const override {
    const View<Scalar> dz = spectra(buffers.work, dv.rows, 2);
    Scalar* const work = spectra(buffers.work, dv.rows, 3).data;
    const auto d_mixed = analyse(d_out, buffers.work, -1, work);
    const View<Scalar> flipped{work, channels_, channels_};
    const Sink<Scalar> sink{gradient.parameters};
    for (Index m = 0; m < transform_.modes(); ++m) {
      for (Index part = 0; part < 2; ++part) {
        sink.add_product(place(m, part), mode(spectra(buffers.tape, dv.rows, part), m), mode(d_mixed[0], m));
        transpose(matrix(weights.parameters, m, part), flipped);
        part == 0 ? multiply(mode(d_mixed[0], m), flipped, mode(dz, m))
                  : multiply_add(mode(d_mixed[1], m), flipped, mode(dz, m));
      }
    }
    synthesise(dz, dv, work);
  }

 private:
  /// An odd number of cache lines, so that the rows do not compete for the same cache sets.
  Index stride() const { return Arena<Scalar>::rounded(transform_.modes() * channels_) | 16; }
  /// The block at `index` of two rows per sample.
  View<Scalar> spectra(Scalar* buffer, Index rows, Index index) const {
    return {buffer + index * 2 * rows * stride(), 2 * rows, transform_.modes() * channels_, stride()};
  }
  View<Scalar> mode(View<Scalar> values, Index m) const { return values.middle_cols(m * channels_, channels_); }
  Index place(Index m, Index part) const { return offset_ + (2 * m + part) * channels_ * channels_; }
  View<const Scalar> matrix(const Scalar* parameters, Index m, Index part) const {
    return {parameters + place(m, part), channels_, channels_};
  }

  /// The fields' spectra, and those times sign * i.
  std::array<View<Scalar>, 2> analyse(ConstView<Scalar> fields, Scalar* buffer, Scalar sign, Scalar* work) const {
    const View<Scalar> plain = spectra(buffer, fields.rows, 0);
    const View<Scalar> turned = spectra(buffer, fields.rows, 1);
    for (Index i = 0; i < fields.rows; ++i) {
      transform_.forward(fields.row(i), plain.middle_rows(2 * i, 2), work);
      flat(turned.middle_rows(2 * i, 1)) = -sign * flat(plain.middle_rows(2 * i + 1, 1));
      flat(turned.middle_rows(2 * i + 1, 1)) = sign * flat(plain.middle_rows(2 * i, 1));
    }
    return {plain, turned};
  }

  void synthesise(ConstView<Scalar> values, View<Scalar> fields, Scalar* work) const {
    for (Index i = 0; i < fields.rows; ++i) transform_.add_adjoint(values.middle_rows(2 * i, 2), fields.row(i), work);
  }

  Index channels_;
  Index offset_;
  GridTransform<Scalar> transform_;
};

}  // namespace oplearn

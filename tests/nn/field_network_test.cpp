#include "oplearn/nn/field_network.hpp"

#include "oplearn/fit/gradient_check.hpp"
#include "oplearn/math/dft.hpp"
#include "oplearn/models/array_designs.hpp"
#include "oplearn/nn/weighted_network.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

using Complex = std::complex<double>;
constexpr double full_turn = 2 * std::numbers::pi;

inline EvenAxis whole_period(Index size) { return {size, 0, 1 / static_cast<double>(size)}; }

/// K v for one field of points x channels.
inline Matrix<double> layer_response(const FieldLayer<double>& layer, const Vector<double>& parameters,
                                     const Matrix<double>& field) {
  Vector<double> shared(layer.shared_size()), tape(layer.tape_size(1)), work(layer.work_size(1));
  layer.share(parameters.data(), shared.data());
  Matrix<double> out = Matrix<double>::Zero(field.rows(), field.cols());
  layer.forward({parameters.data(), shared.data()}, {field.data(), 1, field.size()}, {out.data(), 1, out.size()},
                {tape.data(), work.data()});
  return out;
}

/// One row per channel.
inline Matrix<Complex> channel_spectra(const Matrix<double>& field, const Shape& shape) {
  Matrix<Complex> spectra = field.transpose().cast<Complex>();
  dft_rows(spectra, shape);
  return spectra;
}

TEST_CASE("the Fourier layer equals a full DFT whose low modes are multiplied, at any grid size") {
  const Shape shape = GENERATE(Shape{1, 15}, Shape{1, 16}, Shape{1, 17}, Shape{1, 421}, Shape{29, 47});
  const Index channels = 3;
  const std::array<Band, 2> bands{Band::centred(std::min<Index>(shape[0], 6)), Band{0, 8}};
  ParameterLayout layout;
  const FourierLayer<double> layer(layout, {whole_period(shape[0]), whole_period(shape[1])}, bands, channels);
  Random random(1);
  const Vector<double> parameters = random.normal_matrix(layout.size(), 1);
  const Matrix<double> field = random.normal_matrix(point_count(shape), channels);

  const Matrix<Complex> spectra = channel_spectra(field, shape);
  Matrix<Complex> mixed = Matrix<Complex>::Zero(channels, field.rows());
  for (Index m = 0; m < bands[0].count * 8; ++m) {
    const Index place = (bands[0].lowest + m / 8 + shape[0]) % shape[0] * shape[1] + m % 8;
    const double* weights = parameters.data() + 2 * m * channels * channels;
    for (Index k = 0; k < channels * channels; ++k) {
      mixed(k % channels, place) +=
          spectra(k / channels, place) * Complex(weights[k], weights[k + channels * channels]);
    }
  }
  dft_rows(mixed, shape, true);
  CHECK(relative_difference(layer_response(layer, parameters, field), mixed.real().transpose()) < 1e-12);
}

TEST_CASE("the Laplace layer solves y' + y = sin(w t) from rest") {
  const Index size = GENERATE(32, 45);
  const double w = 3;
  ParameterLayout layout;
  const LaplaceLayer<double> layer(layout, {EvenAxis{}, whole_period(size)}, {Band{}, Band::centred(size)}, 1, 1,
                                   false);
  Vector<double> parameters = Vector<double>::Zero(layout.size());  // mu = -exp(0)
  *layer.residues(parameters.data(), 0).data = 1;
  Matrix<double> input(size, 1), expected(size, 1);
  for (Index i = 0; i < size; ++i) {
    const double t = full_turn * whole_period(size).at(i);
    input(i) = std::sin(w * t);
    expected(i) = (std::sin(w * t) - w * std::cos(w * t) + w * std::exp(-t)) / (1 + w * w);
  }
  CHECK(relative_difference(layer_response(layer, parameters, input), expected) < 1e-12);
}

TEST_CASE("the Laplace layer on two axes is the sum of every pole pair's steady and transient response") {
  const Shape shape = {5, 6};
  const Index channels = 5, poles = 2, points = 30;
  ParameterLayout layout;
  const LaplaceLayer<double> layer(layout, {whole_period(5), whole_period(6)}, {Band::centred(5), Band::centred(6)},
                                   channels, poles, true);
  Random random(1);
  const Vector<double> parameters = random.normal_matrix(layout.size(), 1);
  const Matrix<double> field = random.normal_matrix(points, channels);
  const Matrix<Complex> spectra = channel_spectra(field, shape) / double{points};

  Matrix<double> expected = Matrix<double>::Zero(points, channels);
  for (Index term = 0; term < channels * channels * poles * poles; ++term) {
    const Index in = term % channels, out = term / channels % channels, pair = term / channels / channels;
    const std::array<Index, 2> k{pair / poles, pair % poles};
    const double* residue = layer.residues(parameters.data(), out).at(k[0], k[1]) + in;
    for (Index l = 0; l < points; ++l) {
      for (Index p = 0; p < points; ++p) {
        Complex steady = spectra(in, l) * Complex(residue[0], residue[channels]);
        Complex transient = steady;
        for (Index a = 0; a < 2; ++a) {
          const double* pole = layer.poles(parameters.data(), a, out).at(0, k[a]) + in;
          const Complex mu(-std::exp(pole[0]), pole[channels]);
          const Complex iw(0, dft_frequencies(shape[a])[a == 0 ? l / 6 : l % 6] * static_cast<double>(shape[a]));
          const double t = full_turn * whole_period(shape[a]).at(a == 0 ? p / 6 : p % 6);
          steady *= std::exp(iw * t) / (iw - mu);
          transient *= std::exp(mu * t) / (iw - mu);
        }
        expected(p, out) += (steady + transient).real();
      }
    }
  }
  CHECK(relative_difference(layer_response(layer, parameters, field), expected) < 1e-12);
}

TEST_CASE("field networks have the derivatives of their forward pass") {
  const FieldKind kind = GENERATE(FieldKind::fno, FieldKind::lno, FieldKind::lstm);
  const bool two_axes = GENERATE(false, true);
  const Sampling<double> sampling{{.input_shapes = {two_axes ? Shape{3, 4, 2} : Shape{4}, Shape{3}}, .channels = 2},
                                  unit_grid({3, 4})};
  const FieldDesign<double> design{{.kind = kind,
                                    .channels = 3,
                                    .layers = 2,
                                    .frequencies = two_axes ? Shape{3, 2} : Shape{3},
                                    .poles = 2,
                                    .head = 4,
                                    .padding = 0.2}};
  const auto network = design.place(sampling, sampling).network;
  CHECK(check_gradients(*network, 3).worst() < 1e-6);
  CHECK(check_gradients(WeightedNetwork<double>(*network), 2).worst() < 1e-6);
}

TEST_CASE("an LNO on a long axis, whose head runs in blocks, has the slope of its loss") {
  const Sampling<double> sampling{{.input_shapes = {{2203}}}, unit_grid({2203})};
  const FieldDesign<double> design{
      {.kind = FieldKind::lno, .channels = 2, .frequencies = {5}, .poles = 3, .head = GENERATE(Index{4}, Index{500})}};
  const auto network = design.place(sampling, sampling).network;
  Random random(1);
  const Vector<double> parameters = network->initial_parameters(random);
  const RowSamples<double> samples(Random(2).normal_matrix(2, 2203), Random(3).normal_matrix(2, 2203));
  NetworkLoss<double> loss(*network, samples);
  Vector<double> gradient;
  loss.value_and_gradient(parameters, gradient);
  const Vector<double> step = 1e-6 * random.normal_matrix(parameters.size(), 1);
  const double change = (loss.value(parameters + step) - loss.value(parameters - step)) / 2;
  CHECK(std::abs(gradient.dot(step) / change - 1) < 1e-7);
}

TEST_CASE("a perceptron as a network has the derivatives of its forward pass, with weights too") {
  const MlpNetwork<double> network(3, {4, 5}, 2, Activation::gelu);
  CHECK(check_gradients(network).worst() < 1e-6);
  CHECK(check_gradients(WeightedNetwork<double>(network)).worst() < 1e-6);
}

}  // namespace oplearn::testing

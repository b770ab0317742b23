#include "oplearn/io/plot.hpp"

#include "support/testing.hpp"

namespace oplearn::testing {

inline std::string tick_labels(double low, double high, const PlotAxis& axis = {}) {
  detail::AxisScale scale(axis);
  scale.include(low);
  scale.include(high);
  scale.close(0);
  std::vector<std::string> labels;
  for (const auto& tick : scale.ticks(6)) labels.push_back(tick.label);
  return join(labels, " ");
}

TEST_CASE("Ticks are round, and have the digits that tell them apart", "[plot]") {
  CHECK(tick_labels(-0.3, 0.7) == "-0.2 0 0.2 0.4 0.6");
  CHECK(tick_labels(293.0001, 293.0005) == "293.0001 293.0002 293.0003 293.0004 293.0005");
  CHECK(tick_labels(1, 3, {.whole = true}) == "1 2 3");
  CHECK(tick_labels(0.03, 1.5, {.log = true}) == "0.05 0.1 0.2 0.5 1");
  CHECK(tick_labels(1e-16, 1, {.log = true}) == "1e-15 1e-12 1e-9 1e-6 0.001 1");
  CHECK(tick_labels(2, 4, {.log = true}) == "2 2.5 3 3.5 4");
  CHECK(tick_labels(0, 0) == "-1 -0.5 0 0.5 1");
  CHECK(tick_labels(missing<>, infinity<>) == "-1 -0.5 0 0.5 1");
}

TEST_CASE("Names stay text in a figure", "[plot]") {
  CHECK(escape_markup("a<b> & \"c's\"") == "a&#60;b&#62; &#38; &#34;c&#39;s&#34;");
  CHECK(escape_markup("\xc2\xb0 \xe2\x82\xac \xf0\x9f\x8c\xa1") == "\xc2\xb0 \xe2\x82\xac \xf0\x9f\x8c\xa1");
  CHECK(escape_markup("\xb0 \x01 \xe2< \xed\xa0\x80 \xc3") == "? ? ?&#60; ? ?");
  const std::string name = "\"><b>";
  const Figure lines = draw(LinePlot{name, {name}, {name}, {{name, {0}, {0}, name}}, {{name, {0}, {0}, {1}, name}}});
  const Figure map = draw(HeatMap{name, Matrix<double>::Zero(1, 1), {name}, {name}, {name}});
  CHECK_THAT(tile({lines, map}, 2).svg(), !says("<b>") && says("&#60;b&#62;"));
}

TEST_CASE("A line lies where its axes say, and leaves gaps", "[plot]") {
  LinePlot plot{.x = {.low = 0, .high = 4}, .y = {.log = true, .low = 1, .high = 100}, .width = 460, .height = 236};
  plot.lines.push_back({.x = {0, 1, 2, 3, 4}, .y = {1, 10, 0, 100, 1}});
  CHECK_THAT(draw(plot).svg(), says("viewBox=\"0 0 400 200\"") && says("d=\"M0,200 100,100M300,0 400,200\""));

  plot.lines[0] = {};
  for (int i = 0; i < 100'000; ++i) {
    plot.lines[0].x.push_back(i * 4e-5);
    plot.lines[0].y.push_back(i == 50'001 ? 100 : 1);
  }
  const std::string long_line = draw(plot).svg();
  CHECK(long_line.size() < 30'000);
  CHECK_THAT(long_line, says(" 200,0 "));
  plot.lines[0].y.pop_back();
  CHECK_THROWS_WITH(draw(plot), says("100000 x values and 99999"));
}

TEST_CASE("A heat map has its first row at the bottom and 0 in the middle of signed colours", "[plot]") {
  const std::string svg = draw(HeatMap{.values = Matrix<double>{{2, 2}, {0, missing<>}}, .diverging = true}).svg();
  CHECK_THAT(svg,
             says("fill=\"rgb(178,24,43)\" d=\"M0 1H2v1H0z\"") && says("fill=\"rgb(247,247,247)\" d=\"M0 0H1v1H0z\""));
  CHECK_THAT(svg, !says("nan"));
}

}  // namespace oplearn::testing

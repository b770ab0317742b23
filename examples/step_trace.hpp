// Times a controller's steps, and keeps each step's problem so that benchmarks/peers/casadi_mpc.py can solve it too.
#pragma once

#include <algorithm>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "oplearn/control/mpc.hpp"
#include "oplearn/core/report.hpp"
#include "oplearn/io/safetensors.hpp"

class StepTrace {
 public:
  using Values = oplearn::Buffer<const double>;

  /// In place of mpc.step().
  void step(oplearn::Mpc<>& mpc, Values measured, Values disturbances, oplearn::Buffer<double> inputs) {
    const oplearn::Stopwatch watch;
    const oplearn::Status status = mpc.step(measured, disturbances, inputs);
    const double microseconds = 1e6 * watch.seconds();
    capped_ += status == oplearn::Status::iteration_limit;
    oplearn::require(status == oplearn::Status::ok || status == oplearn::Status::iteration_limit, message(status));
    iterations_ += mpc.iterations();
    const auto keep = [&](const char* name, Values values) {
      columns_[name].insert(columns_[name].end(), values.data, values.data + values.size);
    };
    keep("microseconds", {&microseconds, 1});
    keep("window", mpc.window());
    keep("offsets", mpc.offsets());
    keep("plan", mpc.plan());
    keep("reference", mpc.schedule().reference);
    keep("lower", mpc.schedule().lower);
    keep("upper", mpc.schedule().upper);
    keep("price", mpc.schedule().price);
  }

  void print() const {
    std::vector<double> times = columns_.at("microseconds");
    std::sort(times.begin(), times.end());
    std::cout << "A step took " << times[times.size() / 2] << " us (median) and " << times.back() << " us at most, in "
              << static_cast<double>(iterations_) / static_cast<double>(times.size()) << " iterations on average; "
              << capped_ << " of " << times.size() << " reached the cap.\n";
  }

  void save(const oplearn::MpcOptions& options, const std::string& path) const {
    oplearn::Record record;
    std::vector<std::string> inputs, outputs;
    for (const oplearn::Manipulated& u : options.inputs) {
      record.tensors["input." + inputs.emplace_back(u.name)] = {
          {7}, std::vector{u.lower, u.upper, u.initial, u.rate, u.move, u.effort, u.rest}};
    }
    for (const oplearn::Controlled& y : options.outputs) {
      record.tensors["output." + outputs.emplace_back(y.name)] = {{2}, std::vector{y.tracking, y.violation}};
    }
    record.put("inputs", inputs);
    record.put("outputs", outputs);
    const auto steps = std::ssize(columns_.at("microseconds"));
    for (const auto& [name, values] : columns_) record.tensors[name] = {{steps, std::ssize(values) / steps}, values};
    oplearn::write_file(path, [&](std::ostream& file) { file << oplearn::encode_record(record); });
  }

 private:
  std::map<std::string, std::vector<double>> columns_;
  oplearn::Index iterations_ = 0;
  oplearn::Index capped_ = 0;
};

// The JSON of a model file as a record's values. Taking the parser's events compiles in a third of the time that
// nlohmann's tree of values does.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "oplearn/core/record.hpp"

namespace oplearn::detail {

/// The events of an object whose members are values, lists of strings or of integers, or objects of those. A value in
/// an inner object gets the name "outer/inner". An event returns false if the text has any other form.
class FlatJsonEvents {
 public:
  explicit FlatJsonEvents(Record& record) : record_(record) {}

  bool null() { return take(missing<>); }
  bool boolean(bool value) { return take(value); }
  bool number_float(double value, const std::string& /*spelling*/) { return take(value); }
  bool number_unsigned(std::uint64_t value) { return number_integer(static_cast<Index>(value)); }
  bool number_integer(Index value) { return list_ ? append(value) : take(value); }
  bool string(const std::string& value) { return list_ ? append(value) : take(value); }
  static bool binary(const auto& /*bytes*/) { return false; }

  bool start_object(std::size_t /*size*/) {
    if (depth_ == 1) prefix_ = name_ + '/';
    return list_ == nullptr && ++depth_ <= 2 && prefix_.size() < 1000;  // each member holds a copy of the prefix
  }
  bool key(const std::string& name) {
    name_ = prefix_ + name;
    return true;
  }
  bool end_object() {
    prefix_.clear();
    --depth_;
    return true;
  }

  bool start_array(std::size_t /*size*/) {
    if (!take(std::vector<std::string>())) return false;
    list_ = &record_.values.find(name_)->second;
    return true;
  }
  bool end_array() {
    list_ = nullptr;
    return true;
  }
  static bool parse_error(std::size_t /*place*/, const std::string& /*token*/, const std::exception& /*error*/) {
    return false;
  }

 private:
  template <class Item>
  bool take(const Item& item) {
    if (list_ != nullptr || depth_ == 0) return false;
    record_.put(name_, item);
    return true;
  }

  template <class Item>
  bool append(const Item& item) {
    const auto* strings = std::get_if<std::vector<std::string>>(list_);
    if (strings != nullptr && strings->empty()) list_->emplace<std::vector<Item>>();
    auto* items = std::get_if<std::vector<Item>>(list_);
    if (items != nullptr) items->push_back(item);
    return items != nullptr;
  }

  Record& record_;
  Record::Value* list_ = nullptr;  // the one that is open
  std::string prefix_, name_;
  int depth_ = 0;
};

/// Adds the members of a JSON object to the record's values.
inline void read_flat_json(std::string_view json, Record& record) {
  FlatJsonEvents events(record);
  require(nlohmann::json::sax_parse(json.data(), json.data() + json.size(), &events),
          "the model file was altered: its header is damaged");
}

}  // namespace oplearn::detail

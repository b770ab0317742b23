// A model as named values and arrays: what a model file holds, and the way from one scalar type to the other.
// A type takes part with one list that serves both directions:
//
//   static void fields(auto& self, auto&& field) { field("mean", self.mean); field("scale", self.scale); }
//
// A field is a bool, number, named enumeration, string, list of strings or indices, Eigen matrix (real or complex),
// another such type, or a vector or optional of such types.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "oplearn/core/error.hpp"
#include "oplearn/core/names.hpp"
#include "oplearn/core/types.hpp"

namespace oplearn {

/// Row-major. A complex array has a last axis of two: real and imaginary part.
struct Tensor {
  std::vector<Index> shape;
  std::variant<std::vector<float>, std::vector<double>> data;
};

class Record {
 public:
  using Value = std::variant<bool, Index, double, std::string, std::vector<std::string>, std::vector<Index>>;

  std::map<std::string, Value> values;
  std::map<std::string, Tensor> tensors;

  /// The fields of `item` go under "name.", or at the top if the name is empty.
  template <class T>
  void put(const std::string& name, const T& item) {
    if constexpr (has_fields<T>) {
      T::fields(item, [&](const char* field, const auto& member) { put(below(name, field), member); });
    } else if constexpr (Named<T>) {
      values[name] = std::string(name_of(item));
    } else if constexpr (std::is_base_of_v<Eigen::EigenBase<T>, T>) {
      put_matrix(name, item);
    } else if constexpr (std::is_constructible_v<Value, Stored<T>>) {
      values[name] = Stored<T>(item);
    } else if constexpr (requires { item.has_value(); }) {
      put(below(name, "present"), item.has_value());
      if (item) put(name, *item);
    } else {
      put(below(name, "count"), std::ssize(item));
      for (Index i = 0; i < std::ssize(item); ++i) put(below(name, std::to_string(i)), item[i]);
    }
  }

  /// Checks types only. The caller checks that sizes agree, as the record may come from any file.
  template <class T>
  T get(const std::string& name) const {
    T item{};
    if constexpr (has_fields<T>) {
      T::fields(item,
                [&]<class Member>(const char* field, Member& member) { member = get<Member>(below(name, field)); });
    } else if constexpr (Named<T>) {
      item = from_name<T>(get<std::string>(name), name);
    } else if constexpr (std::is_base_of_v<Eigen::EigenBase<T>, T>) {
      get_matrix(name, item);
    } else if constexpr (std::is_constructible_v<Value, Stored<T>>) {
      const Value& value = find(values, name);
      if (const auto* stored = std::get_if<Stored<T>>(&value)) return static_cast<T>(*stored);
      // An empty list has no element type in a file.
      const auto* list = std::get_if<std::vector<std::string>>(&value);
      require(std::is_same_v<T, std::vector<Index>> && list && list->empty(), "'", name, "' has the wrong type");
    } else if constexpr (requires { item.has_value(); }) {
      if (get<bool>(below(name, "present"))) item = get<typename T::value_type>(name);
    } else {
      const auto count = get<Index>(below(name, "count"));
      for (Index i = 0; i < count; ++i) item.push_back(get<typename T::value_type>(below(name, std::to_string(i))));
    }
    return item;
  }

 private:
  struct IgnoreField {
    void operator()(const char*, const auto&) const {}
  };
  template <class T>
  static constexpr bool has_fields = requires(T& item) {
    T::fields(item, IgnoreField{});
  };
  template <class T>
  using Stored = std::conditional_t<std::is_floating_point_v<T>, double,
                                    std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, Index, T>>;

  static std::string below(const std::string& name, const std::string& field) {
    return name.empty() ? field : name + "." + field;
  }
  template <class Item>
  static const Item& find(const std::map<std::string, Item>& items, const std::string& name) {
    const auto found = items.find(name);
    require(found != items.end(), "'", name, "' is missing");
    return found->second;
  }
  template <class Dense>
  static std::vector<Index> shape_of(Index rows, Index columns) {
    static_assert(Dense::IsVectorAtCompileTime || Dense::IsRowMajor, "tensors are row-major");
    auto shape = Dense::IsVectorAtCompileTime ? std::vector{rows * columns} : std::vector{rows, columns};
    if (Eigen::NumTraits<typename Dense::Scalar>::IsComplex) shape.push_back(2);
    return shape;
  }

  template <class Dense>
  void put_matrix(const std::string& name, const Dense& matrix) {
    using Real = typename Dense::RealScalar;
    tensors[name] = {shape_of<Dense>(matrix.rows(), matrix.cols()),
                     std::vector<Real>(reinterpret_cast<const Real*>(matrix.data()),
                                       reinterpret_cast<const Real*>(matrix.data() + matrix.size()))};
  }

  template <class Dense>
  void get_matrix(const std::string& name, Dense& matrix) const {
    using Real = typename Dense::RealScalar;
    const Tensor& tensor = find(tensors, name);
    const auto expected = shape_of<Dense>(0, 0);
    require(tensor.shape.size() == expected.size() && (expected.back() == 0 || tensor.shape.back() == 2), "'", name,
            "' has the wrong shape");
    if constexpr (Dense::IsVectorAtCompileTime) {
      matrix.resize(tensor.shape[0]);
    } else {
      matrix.resize(tensor.shape[0], tensor.shape[1]);
    }
    std::visit(
        [&](const auto& data) {
          std::transform(data.begin(), data.end(), reinterpret_cast<Real*>(matrix.data()),
                         [](auto value) { return static_cast<Real>(value); });
        },
        tensor.data);
  }
};

}  // namespace oplearn

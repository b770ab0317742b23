// A model as named values and arrays: what a model file holds, and the way from one scalar type to the other.
// A type takes part with one list that serves both directions:
//
//   static void fields(auto& self, auto&& field) { field("mean", self.mean); field("scale", self.scale); }
//
// A field is a bool, number, named enumeration, string, list of strings or indices, Eigen matrix (real or complex),
// another such type, or a vector or optional of such types.
#pragma once

#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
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
  void put(std::string_view name, const T& item) {
    write({nullptr, name}, item);
  }

  /// Checks types only. The caller checks that sizes agree, as the record may come from any file.
  template <class T>
  T get(std::string_view name) const {
    T item{};
    read({nullptr, name}, item);
    return item;
  }

  // Every program that loads a model compiles what follows for each type. So the templates only walk through the
  // fields, and the work is in a few functions that are never inlined.
 private:
  /// A name with dots, as a chain of its parts.
  struct Key {
    const Key* parent;
    std::string_view field;
    Index position = -1;  ///< in a list, in place of the field

    [[gnu::noinline]] std::string spelled() const {
      std::string name;
      for (const Key* key = this; key != nullptr; key = key->parent) {
        if (key->position >= 0) {
          name = text('.', key->position, name);
        } else if (!key->field.empty()) {
          name = text('.', key->field, name);
        }
      }
      return name.erase(0, 1);
    }
  };
  template <class T>
  using Stored = std::conditional_t<std::is_floating_point_v<T>, double,
                                    std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, Index, T>>;
  template <class T>
  static constexpr bool is_list = std::is_same_v<T, std::vector<std::string>> || std::is_same_v<T, std::vector<Index>>;

  struct Writer {
    Record& record;
    const Key& parent;
    void operator()(const char* field, const auto& member) const { record.write({&parent, field}, member); }
  };
  struct Reader {
    const Record& record;
    const Key& parent;
    void operator()(const char* field, auto& member) const { record.read({&parent, field}, member); }
  };

  template <class T>
  [[gnu::noinline]] void write(const Key& key, const T& item) {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string> || is_list<T>) {
      new_value(key).template emplace<Stored<T>>(item);
    } else if constexpr (Named<T>) {
      write(key, std::string(name_of(item)));
    } else if constexpr (std::is_base_of_v<Eigen::EigenBase<T>, T>) {
      using Real = typename T::RealScalar;
      static_assert(T::IsVectorAtCompileTime || T::IsRowMajor, "tensors are row-major");
      write_tensor(key, reinterpret_cast<const Real*>(item.data()), T::IsVectorAtCompileTime ? -1 : item.rows(),
                   T::IsVectorAtCompileTime ? item.size() : item.cols(), !std::is_same_v<Real, typename T::Scalar>);
    } else if constexpr (requires { item.has_value(); }) {
      write({&key, "present"}, item.has_value());
      if (item) write(key, *item);
    } else if constexpr (requires { item.capacity(); }) {
      write({&key, "count"}, std::ssize(item));
      for (Index i = 0; i < std::ssize(item); ++i) write({&key, {}, i}, item[i]);
    } else {
      T::fields(item, Writer{*this, key});
    }
  }

  template <class T>
  [[gnu::noinline]] void read(const Key& key, T& item) const {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string> || is_list<T>) {
      const Value& value = find(values, key);
      const auto* stored = std::get_if<Stored<T>>(&value);
      // An empty list has no element type in a file.
      const auto* list = std::get_if<std::vector<std::string>>(&value);
      if (!stored && !(is_list<T> && list && list->empty())) refuse(key, "has the wrong type");
      item = stored ? static_cast<T>(*stored) : T{};
    } else if constexpr (Named<T>) {
      std::string name;
      read(key, name);
      item = from_name<T>(name, key.spelled());
    } else if constexpr (std::is_base_of_v<Eigen::EigenBase<T>, T>) {
      using Real = typename T::RealScalar;
      static_assert(T::IsVectorAtCompileTime || T::IsRowMajor, "tensors are row-major");
      const Tensor& tensor =
          find_tensor(key, T::IsVectorAtCompileTime ? 1 : 2, !std::is_same_v<Real, typename T::Scalar>);
      if constexpr (T::IsVectorAtCompileTime) {
        item.resize(tensor.shape[0]);
      } else {
        item.resize(tensor.shape[0], tensor.shape[1]);
      }
      copy_values(tensor, reinterpret_cast<Real*>(item.data()));
    } else if constexpr (requires { item.has_value(); }) {
      bool present = false;
      read({&key, "present"}, present);
      item.reset();
      if (present) read(key, item.emplace());
    } else if constexpr (requires { item.capacity(); }) {
      Index count = 0;
      read({&key, "count"}, count);
      item.clear();
      for (Index i = 0; i < count; ++i) read({&key, {}, i}, item.emplace_back());
    } else {
      T::fields(item, Reader{*this, key});
    }
  }

  [[noreturn, gnu::noinline]] static void refuse(const Key& key, const char* fault) {
    fail("'", key.spelled(), "' ", fault);
  }

  [[gnu::noinline]] Value& new_value(const Key& key) { return values[key.spelled()]; }

  template <class Item>
  [[gnu::noinline]] static const Item& find(const std::map<std::string, Item>& items, const Key& key) {
    const auto found = items.find(key.spelled());
    if (found == items.end()) refuse(key, "is missing");
    return found->second;
  }

  /// A vector has -1 rows.
  template <class Real>
  [[gnu::noinline]] void write_tensor(const Key& key, const Real* data, Index rows, Index columns, bool complex) {
    const std::array<Index, 3> shape{rows, columns, 2};
    Tensor& tensor = tensors[key.spelled()];
    tensor.shape = std::vector<Index>(shape.data() + (rows < 0 ? 1 : 0), shape.data() + (complex ? 3 : 2));
    tensor.data.emplace<std::vector<Real>>(data, data + std::abs(rows) * columns * (complex ? 2 : 1));
  }

  [[gnu::noinline]] const Tensor& find_tensor(const Key& key, std::size_t axes, bool complex) const {
    const Tensor& tensor = find(tensors, key);
    if (tensor.shape.size() != axes + (complex ? 1 : 0) || (complex && tensor.shape.back() != 2)) {
      refuse(key, "has the wrong shape");
    }
    return tensor;
  }

  template <class Real>
  [[gnu::noinline]] static void copy_values(const Tensor& tensor, Real* to) {
    if (const auto* floats = std::get_if<0>(&tensor.data)) std::copy(floats->begin(), floats->end(), to);
    if (const auto* doubles = std::get_if<1>(&tensor.data)) std::copy(doubles->begin(), doubles->end(), to);
  }
};

}  // namespace oplearn

// Catch2 2 or 3, and the helpers that tests of every part need.
#pragma once

#if OPLEARN_CATCH_MAJOR >= 3
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>
#include <string>

#include "oplearn/core/error.hpp"
#include "oplearn/core/types.hpp"

namespace oplearn::testing {

/// Matches a message that contains `part`.
inline auto says(const std::string& part) {
#if OPLEARN_CATCH_MAJOR >= 3
  return Catch::Matchers::ContainsSubstring(part);
#else
  return Catch::Matchers::Contains(part);
#endif
}

/// |actual - expected| / |expected| in the Frobenius norm, or |actual| where nothing is expected.
template <class Actual, class Expected>
double relative_difference(const Eigen::MatrixBase<Actual>& actual, const Eigen::MatrixBase<Expected>& expected) {
  require(actual.rows() == expected.rows() && actual.cols() == expected.cols(), "the shapes differ");
  const double size = expected.norm();
  return (actual.template cast<typename Expected::Scalar>() - expected).norm() / (size > 0 ? size : 1);
}

/// A file of the public data. Without OPLEARN_DATA it prints the line that CTest shows as a skip: return then.
inline std::optional<std::filesystem::path> public_data(const std::string& name) {
  const char* folder = std::getenv("OPLEARN_DATA");
  if (folder != nullptr && *folder != 0) return std::filesystem::path(folder) / name;
  std::cout << "skipped: OPLEARN_DATA is not set\n";
  return std::nullopt;
}

/// An empty folder that lasts as long as the object.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string pattern = (std::filesystem::temp_directory_path() / "oplearn-XXXXXX").string();
    require(mkdtemp(pattern.data()) != nullptr, "cannot make a temporary folder");
    path_ = pattern;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }
  std::filesystem::path write(const std::string& name, const std::string& bytes) const {
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

}  // namespace oplearn::testing

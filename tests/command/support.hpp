// Runs the built command as a user would.
#pragma once

#include <sys/wait.h>

#include <algorithm>

#include "oplearn/io/file.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

struct Outcome {
  int status = 0;
  std::string out, err;
};

inline std::string contents(const std::filesystem::path& path) { return read_file(path, 1 << 30); }

/// Runs a shell line in the folder. `oplearn` in it is the built command.
inline Outcome shell(const TemporaryFolder& folder, const std::string& line) {
  const std::string programs = std::filesystem::path(OPLEARN_COMMAND).parent_path().string();
  const int status = std::system(
      text("cd '", folder.path().string(), "' && PATH='", programs, "':$PATH && (", line, ") >.out 2>.err").c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents(folder / ".out"), contents(folder / ".err")};
}

/// The standard output of a line that must succeed.
inline std::string succeeds(const TemporaryFolder& folder, const std::string& line) {
  const Outcome outcome = shell(folder, line);
  INFO(line << '\n' << outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

/// The message of a line that must be refused with one line of error.
inline std::string refusal(const TemporaryFolder& folder, const std::string& line) {
  const Outcome outcome = shell(folder, line);
  INFO(line << '\n' << outcome.err);
  REQUIRE((outcome.status == 1 || outcome.status == 2));
  const std::size_t start = outcome.err.find("oplearn: ");
  REQUIRE(start != std::string::npos);
  REQUIRE(outcome.err.find('\n', start) == outcome.err.size() - 1);
  return outcome.err.substr(start);
}

}  // namespace oplearn::testing

// A short run of another program on our own behalf, under a deadline.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace contained {

struct SubprocessResult {
  std::optional<int> exit_code;  // nothing if it ran out of time, and was killed
  std::string output;            // its stdout and stderr, as far as they are kept

  void add_output(std::string_view bytes) {
    constexpr size_t kMostBytes = size_t{1} << 20;
    if (output.size() < kMostBytes) output += bytes;
  }

  // Where programs say what went wrong.
  std::string last_words() const {
    constexpr size_t kMostBytes = 500;
    const std::string text = output.substr(0, output.find_last_not_of(" \r\n") + 1);
    if (text.empty()) return exit_code ? "exit code " + std::to_string(*exit_code) : "no answer in time";
    return text.substr(text.rfind('\n') + 1, kMostBytes);
  }
};

using SubprocessRunner = std::function<SubprocessResult(const std::vector<std::string>& argv, int timeout_ms)>;

}  // namespace contained

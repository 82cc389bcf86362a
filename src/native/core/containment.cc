#include "core/containment.h"

#include <csignal>
#include <stdexcept>

#include "core/fields.h"
#include "core/number.h"

namespace contained {
namespace {

constexpr uint64_t kMostTasks = uint64_t{1} << 22;
constexpr uint64_t kMostCpuPercent = 1'000'000;

bool read_count(std::string_view value, uint64_t most, uint64_t& count) {
  count = parse_number<uint64_t>(value).value_or(most + 1);
  return count <= most;
}

}  // namespace
bool SleepOptions::take(std::string_view flag) {
  const std::string_view name = flag.substr(0, flag.find('=') + 1);
  const std::string_view value = flag.substr(name.size());
  if (name == "--idle-timeout=") {
    idle_timeout_ms = parse_duration(value).value_or(-1);
    return idle_timeout_ms >= 0;
  }
  if (name == "--on-server-exit=") return read_choice(value, "close", "restart", restarts);
  if (name == "--node=") node = value;
  if (name == "--relay=") relay = value;
  return name == "--node=" || name == "--relay=";
}

bool CommandOptions::take(std::string_view flag) {
  if (flag == "--windows-verbatim-arguments") return verbatim = true;
  const std::string_view name = flag.substr(0, flag.find('=') + 1);
  const std::string_view value = flag.substr(name.size());
  if (name == "--on-stdin-end=") return read_choice(value, "close", "ignore", ignores_stdin_end);
  if (name == "--harness=") return read_whole_number(value, harness);
  if (name == "--report-fd=") return read_whole_number(value, report_fd);
  if (name == "--argv0=") argv0 = value;
  return name == "--argv0=";
}

std::vector<std::string> WrapperArguments::argv() const {
  std::vector<std::string> words = command;
  if (!options.argv0.empty()) words.front() = options.argv0;
  return words;
}

Containment parse_containment(const std::vector<std::string>& flags, const std::vector<std::string>& env) {
  Containment containment;
  containment.daemons.root_asked = asks_to_be_spared(env);
  for (const std::string& flag : flags) {
    if (!containment.take(flag)) throw std::invalid_argument("bad option: " + printable(flag));
  }
  if (containment.pid_namespace && containment.spares_daemons()) {
    throw std::invalid_argument("--daemons=spare cannot go with --isolation=namespace, which nothing can outlive");
  }
  if (containment.pid_namespace) containment.daemons.mode = Daemons::kKill;
  return containment;
}

std::vector<std::string> WrapperArguments::keeper_flags(bool is_fed) const {
  std::vector<std::string> all = flags;
  all.emplace_back(kOwnerIsWrapperFlag);
  if (!is_server(is_fed)) all.emplace_back(kNoServerFlag);
  // That is how a library such as execa cancels a command. A flag of the caller's comes later, and wins.
  if (options.ignores_stdin_end) all.insert(all.begin(), kCancelSignalFlag + std::to_string(SIGTERM));
  return all;
}

WrapperArguments parse_wrapper_arguments(const std::vector<std::string>& words, bool is_at_terminal) {
  WrapperArguments arguments;
  auto word = words.begin();
  for (; word != words.end() && starts_with(*word, "-") && *word != "--"; ++word) {
    // The first is a note from `wrap` to `unwrap`.
    if (*word == "--added-args" || arguments.sleep.take(*word)) continue;
    (arguments.options.take(*word) ? arguments.option_flags : arguments.flags).push_back(*word);
  }
  if (arguments.options.ignores_stdin_end && arguments.sleep.needs_relay()) {
    throw std::invalid_argument("--on-stdin-end=ignore cannot go with sleep or restarts, which are for servers");
  }
  if (word != words.end() && *word == "--") ++word;
  if (word == words.end()) throw std::invalid_argument("usage: run [options] [--] command [args...]");
  if (is_at_terminal) arguments.flags.emplace_back("--share-terminal");
  arguments.containment = parse_containment(arguments.flags);
  arguments.command.assign(word, words.end());
  return arguments;
}

std::string explain_missing_command(std::string_view file, const std::vector<std::string>& env, std::string_view call) {
  if (call == kInterpreterCall) {
    return "The file is there, but not the interpreter that it names. Check its #! line, and its line endings.";
  }
  if (starts_with(file, "~")) return "Only a shell expands ~. Write the path in full.";
  if (file.find(' ') != std::string_view::npos) {
    return "No program has that whole name. If it holds arguments, give each a string of its own.";
  }
  if (file.find_first_of("/\\") != std::string_view::npos) return "There is no such file. Check the path.";
  const std::string path = printable(variable_in(env, "PATH"));
  return "It is not on the PATH that it was given" + (path.empty() ? "" : ", '" + path + "'") +
         ". Install it, write its path in full, or set PATH in its env.";
}

std::string printable(std::string_view text) {
  std::string result(text);
  for (size_t i = 0; i < result.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const bool c1_control = i > 0 && text[i - 1] == '\xc2' && byte < 0xa0;
    if (c1_control) result[i - 1] = '?';
    if (c1_control || byte < 0x20 || byte == 0x7f) result[i] = '?';
  }
  return result;
}

bool Limits::take(std::string_view flag) {
  const std::string_view name = flag.substr(0, flag.find('=') + 1);
  const std::string_view value = flag.substr(name.size());
  if (name == "--max-memory=") {
    const auto bytes = parse_size(value);
    memory_bytes = bytes.value_or(0);
    return bytes.has_value();
  }
  if (name == "--max-tasks=") return read_count(value, kMostTasks, tasks);
  return name == "--max-cpu=" && read_count(value, kMostCpuPercent, cpu_percent);
}

std::string explain_limit_hit(LimitHit hit) {
  return hit == kMemoryLimit ? "the tree passed its memory limit (--max-memory), and was ended"
                             : "the tree passed its task limit (--max-tasks), and was ended";
}

}  // namespace contained

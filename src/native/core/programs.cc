#include "core/programs.h"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <string_view>

#include "core/fields.h"
#include "core/number.h"

namespace contained {
namespace {

struct Holder {
  std::string_view program;   // in lower case. A final * stands for any ending, such as a version
  std::string_view argument;  // one that it must have, if any. "*x" is any that ends in x
  bool must_listen = false;   // which tells a server from a client with the same command line
};

constexpr Holder kHolders[] = {
    {"tmux", "", true},
    {"screen*", "SCREEN"},
    {"zellij", "--server"},
    {"pm2", "God"},
    {"node", R"(*\pm2\lib\Daemon.js)"},  // on Windows, where a process cannot rename itself
    {"emacs*", "--daemon"},
    {"emacs*", "--bg-daemon"},
    {"emacs*", "--fg-daemon"},
    {"git", "gc"},
    {"git", "maintenance"},
    {"claude*", "daemon"},
    {"claude*", "--bg-pty-host"},
    {"codex*", "app-server", true},
    {"codex*", "pid-update-loop"},
};

using Words = std::vector<std::string>;
using Choices = std::initializer_list<std::string_view>;

// A program that sets its title, as Chromium and pm2 do, leaves one argument that holds all the words.
Words words_of(const Process& process) {
  const Words arguments = read_arguments(process.id.pid);
  return arguments.size() == 1 ? split_fields(arguments.front(), ' ') : arguments;
}

// Also finds `--flag` in `--flag=value`.
bool has_any(const Words& words, Choices choices) {
  return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
    return std::any_of(choices.begin(), choices.end(), [&](std::string_view choice) {
      return word == choice || word.substr(0, word.find('=')) == choice;
    });
  });
}

bool matches(std::string_view name, std::string_view pattern) {
  return pattern.back() == '*' ? starts_with(name, pattern.substr(0, pattern.size() - 1)) : name == pattern;
}

bool matches_any(std::string_view name, Choices patterns) {
  return std::any_of(patterns.begin(), patterns.end(), [&](std::string_view one) { return matches(name, one); });
}

bool has_argument(const Words& words, std::string_view pattern) {
  if (pattern.front() != '*') return has_any(words, {pattern});
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view word) { return ends_with(word, pattern.substr(1)); });
}

std::string without_exe(std::string_view name) {
  const bool has_it = ends_with(name, ".exe") || ends_with(name, ".EXE");
  return std::string(name.substr(0, has_it ? name.rfind('.') : name.size()));
}

// "tmux" for "tmux: server", and "git" for "Git.exe".
std::string program_of(const Process& process) {
  std::string name = without_exe(process.name.substr(0, process.name.find_first_of(": ")));
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return name;
}

Words names_of(const Process& process) {
  Words names{process.name, without_exe(process.name)};
  const Words words = words_of(process);
  if (words.empty()) return names;
  const std::string_view program = base_name(words.front());
  names.insert(names.end(), {std::string(program), without_exe(program)});
  const Choices interpreters{"node", "nodejs", "bun", "deno", "python*", "Python", "ruby", "perl", "sh", "bash", "zsh"};
  if (!matches_any(names.back(), interpreters)) return names;
  const auto is_script = [](const std::string& word) { return !starts_with(word, "-") && word != "run"; };
  const auto script = std::find_if(words.begin() + 1, words.end(), is_script);
  // After -c or -e comes code, which may end in a path.
  if (script == words.end() || has_any({words.begin(), script}, {"-c", "-e"})) return names;
  const std::string file(base_name(*script));
  names.insert(names.end(), {file, file.substr(0, file.rfind('.'))});
  return names;
}

}  // namespace

bool holds_users_work(const Process& process, bool listens) {
  const std::string program = program_of(process);
  return std::any_of(std::begin(kHolders), std::end(kHolders), [&](const Holder& holder) {
    return matches(program, holder.program) && (listens || !holder.must_listen) &&
           (holder.argument.empty() || has_argument(words_of(process), holder.argument));
  });
}

bool is_named(const Process& process, const std::vector<std::string>& names) {
  if (names.empty()) return false;
  const Words own = names_of(process);
  return std::find_first_of(own.begin(), own.end(), names.begin(), names.end()) != own.end();
}

bool is_automated_browser(const Process& process) {
  const Words words = words_of(process);
  const Choices automation{"--headless",
                           "-headless",
                           "--remote-debugging-pipe",
                           "--enable-automation",
                           "--marionette",
                           "-marionette",
                           "-juggler-pipe",
                           "--inspector-pipe",
                           "--automation",
                           "--test-type=webdriver",
                           "--remote-debugging-port=0"};
  // A browser's children show none of those flags. They are spared only together with their parent.
  const Choices children{"--type=gpu-process", "--type=renderer", "--type=utility", "--type=zygote", "-contentproc"};
  // People also open a debugging port in the browser that they use, but with their usual profile.
  const bool has_debugged_profile =
      has_any(words, {"--remote-debugging-port"}) && has_any(words, {"--user-data-dir", "--profile", "-profile"});
  return has_any(words, automation) || has_any(words, children) || has_debugged_profile;
}

// TMUX=<socket>,<pid>,<session> and STY=<pid>.<name>
int multiplexer_in(const std::vector<std::string>& environment) {
  if (const Words fields = split_fields(variable_in(environment, "TMUX"), ','); fields.size() >= 3) {
    return parse_number<int>(fields[fields.size() - 2]).value_or(0);
  }
  const std::string_view screen = variable_in(environment, "STY");
  return parse_number<int>(screen.substr(0, screen.find('.'))).value_or(0);
}

bool is_init(const Process& process) {
  return process.id.pid == 1 ||
         matches_any(process.name, {"systemd", "launchd", "init", "tini", "dumb-init", "docker-init", "catatonit"});
}

}  // namespace contained

#include "container/run.h"

#include <algorithm>

#include "core/fields.h"
#include "core/marker.h"

namespace contained {
namespace {

// The flags that take no value, of all engines together, since `docker` may be Podman under that name. Any other has
// one, in its own word or the next.
struct Switches {
  std::string_view letters;
  std::string_view names;
};
constexpr Switches kEngineSwitches{"Drv",
                                   " debug help noout remote syslog tls tlsverify trace transient-store version "};
constexpr Switches kRunSwitches{
    "diPqt",
    " detach disable-content-trust env-host help http-proxy init interactive no-healthcheck no-hostname no-hosts noout"
    " oom-kill-disable passwd privileged publish-all quiet read-only read-only-tmpfs remote replace rm rmi rootfs"
    " sig-proxy syslog tls-verify trace transient-store tty unsetenv-all use-api-socket "};

constexpr Switches kEnvSwitches{"0iv", " debug ignore-environment null "};

bool lists(std::string_view names, std::string_view name) {
  return names.find(' ' + std::string(name) + ' ') != std::string_view::npos;
}

// A negative number is a value.
bool is_flag(const std::string& word) { return word.size() > 1 && word[0] == '-' && (word[1] < '0' || word[1] > '9'); }

// Reads flags from `index` up to the first word that is neither a flag nor its value.
class Flags {
 public:
  Flags(const Words& words, size_t& index, Switches switches) : switches_(switches) {
    while (index < words.size() && is_flag(words[index]) && words[index] != "--") {
      const auto first = words.begin() + static_cast<std::ptrdiff_t>(index);
      const std::string_view word = words[index++];
      const bool wants_value = word[1] == '-' ? read_name(word.substr(2)) : read_letters(word.substr(1));
      // A switch that is newer than our list must not hide the flag after it.
      if (wants_value && index < words.size() && !is_flag(words[index])) ++index;
      if (!seen_.empty()) seen_.back().words.assign(first, words.begin() + static_cast<std::ptrdiff_t>(index));
    }
  }

  // Whether the last of these flags is there, and not switched off. `names` has a space on each side of each.
  bool has(std::string_view names) const {
    const auto last =
        std::find_if(seen_.rbegin(), seen_.rend(), [&](const Seen& flag) { return lists(names, flag.name); });
    return last != seen_.rend() && !last->is_off;
  }

  // Appends those of these flags that are there, with their values.
  void copy(std::string_view names, Words& target) const {
    for (const Seen& flag : seen_) {
      if (lists(names, flag.name)) target.insert(target.end(), flag.words.begin(), flag.words.end());
    }
  }

 private:
  struct Seen {
    std::string_view name;
    bool is_off;
    Words words;
  };

  void note(std::string_view name, bool is_switch, std::string_view value) {
    seen_.push_back({name, is_switch && lists(" =0 =f =F =false =False =FALSE ", value), {}});
  }

  bool read_name(std::string_view text) {
    const std::string_view name = text.substr(0, text.find('='));
    const bool is_switch = lists(switches_.names, name);
    note(name, is_switch, text.substr(name.size()));
    return !is_switch && name == text;
  }

  bool read_letters(std::string_view text) {
    for (; !text.empty() && text[0] != '='; text.remove_prefix(1)) {
      const bool is_switch = switches_.letters.find(text[0]) != std::string_view::npos;
      note(text.substr(0, 1), is_switch, text.substr(1));
      if (!is_switch) return text.size() == 1;
    }
    return false;
  }

  Switches switches_;
  std::vector<Seen> seen_;
};

std::string program_name(const std::string& file) {
  std::string name(base_name(file));
  for (char& letter : name) letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  const size_t dot = name.rfind('.');
  return dot != std::string::npos && name.substr(dot) == ".exe" ? name.substr(0, dot) : name;
}

// Skips `env` with its flags and variables. Returns the engine that follows, and leaves `index` after its name.
const Engine* read_engine(const std::string& file, const Words& argv, size_t& index) {
  index = 1;
  for (std::string program = file;; program = argv[index++]) {
    if (program_name(program) != "env") return find_engine(program);
    if (Flags(argv, index, kEnvSwitches).has(" S split-string ")) return nullptr;
    const auto is_for_env = [](const std::string& word) {
      return word == "-" || word == "--" || word.find('=') != std::string::npos;
    };
    while (index < argv.size() && is_for_env(argv[index])) ++index;
    if (index >= argv.size()) return nullptr;
  }
}

void add_flag(ContainerRun& run, const std::string& flag) {
  run.argv.insert(run.argv.begin() + static_cast<std::ptrdiff_t>(run.flags_at), flag);
}

void add_limits(ContainerRun& run, const Flags& own, const Limits& limits) {
  run.limits_memory = limits.memory_bytes > 0 && !own.has(" m memory memory-swap ");
  if (run.limits_memory) {
    // This one counts memory and swap together, so it leaves no swap.
    add_flag(run, "--memory-swap=" + std::to_string(limits.memory_bytes));
    add_flag(run, "--memory=" + std::to_string(limits.memory_bytes));
  }
  if (limits.tasks > 0 && !own.has(" pids-limit ")) add_flag(run, "--pids-limit=" + std::to_string(limits.tasks));
  if (limits.cpu_percent > 0 && !own.has(" cpus cpu-period cpu-quota ")) {
    // Unlike --cpus, which Docker refuses above the number of cores.
    add_flag(run, "--cpu-quota=" + std::to_string(limits.cpu_percent * 1000));
    add_flag(run, "--cpu-period=100000");
  }
}

}  // namespace

const Engine* find_engine(const std::string& file) {
  const std::string name = program_name(file);
  for (const Engine& engine : kEngines) {
    if (name.find(' ') == std::string::npos && lists(engine.programs, name)) return &engine;
  }
  return nullptr;
}

bool calls_engine(const Words& argv) {
  size_t index = 0;
  return !argv.empty() && read_engine(argv.front(), argv, index) != nullptr;
}

std::optional<ContainerRun> find_container_run(const std::string& file, const Words& argv, const Limits& limits) {
  ContainerRun run;
  size_t index = 0;
  run.engine = read_engine(file, argv, index);
  if (run.engine == nullptr || index >= argv.size()) return std::nullopt;
  const Flags engine_flags(argv, index, kEngineSwitches);
  run.client.assign(argv.begin(), argv.begin() + static_cast<std::ptrdiff_t>(index));
  if (index < argv.size() && argv[index] == "container") {
    Flags(argv, ++index, kEngineSwitches).copy(run.engine->location_flags, run.client);
  }
  if (index >= argv.size() || argv[index] != "run") return std::nullopt;

  run.argv = argv;
  run.flags_at = ++index;
  const Flags flags(argv, index, kRunSwitches);
  if (index < argv.size() && argv[index] == "--") ++index;
  if (index == argv.size() || flags.has(" d detach ") || flags.has(" help ")) return std::nullopt;
  flags.copy(run.engine->location_flags, run.client);
  run.image = argv[index];
  run.removes = flags.has(" rm ") || flags.has(" rmi ");
  add_limits(run, flags, limits);
  return run;
}

void ContainerRun::add_labels(const std::string& marker, ProcessId cleanup_process) {
  label = std::string(kTreeLabel) + '=' + without_label(marker).substr(kMarkerPrefix.size());
  // Containers store this label, so it keeps its name.
  add_flag(*this, "--label=spawn-contained.janitor=" + std::to_string(own_machine()) + ':' +
                      std::to_string(cleanup_process.pid) + ':' + std::to_string(cleanup_process.start));
  add_flag(*this, "--label=" + label);
}

}  // namespace contained

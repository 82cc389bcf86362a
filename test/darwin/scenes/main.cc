// xnu SCENE [macos=15.4] [sip] [apps] [rosetta] [deny=CALL]... [seed=FIRST] [seeds=COUNT]: prints JSON.
#include <unistd.h>

#include "scenes/scenes.h"

namespace contained {
namespace {

std::map<std::string, Scene>& scenes() {
  static std::map<std::string, Scene> all;
  return all;
}

void take(const std::string& word, Plan& plan) {
  const std::string name = word.substr(0, word.find('='));
  const std::string value = word.substr(word.find('=') + 1);
  const std::map<std::string, std::function<void()>> setters{
      {"macos", [&] { plan.switches.macos = std::stod(value); }},
      {"sip", [&] { plan.switches.sip = true; }},
      {"apps", [&] { plan.switches.apps = true; }},
      {"rosetta", [&] { plan.switches.rosetta = true; }},
      {"deny", [&] { plan.switches.denied.insert(value); }},
      {"seed", [&] { plan.first_seed = std::stoul(value); }},
      {"seeds", [&] { plan.seeds = std::stoul(value); }},
  };
  setters.at(name)();
}

}  // namespace

Named::Named(const char* name, Scene scene) { scenes()[name] = scene; }

Proc& start(const Proc& parent, const std::string& path) {
  Proc& child = *xnu.fork(parent);
  child.argv = {path};
  child.restricted = path.rfind("/bin/", 0) == 0;
  xnu.exec(child);
  return child;
}

Proc& boot_with_harness(const Plan& plan) {
  xnu.boot(plan.switches);
  xnu.pid_count = 100'000;
  Proc& harness = start(xnu.table.at(1), "/opt/harness");
  xnu.launch(harness);
  xnu.setsid(harness);
  xnu.self = harness.id.pid;
  return harness;
}

bool is_alive(ProcessId id) {
  const Proc* process = xnu.find(id.pid);
  return process != nullptr && process->id == id;
}

}  // namespace contained

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  alarm(1800);
  contained::Plan plan;
  for (int i = 2; i < argc; ++i) contained::take(argv[i], plan);
  contained::scenes().at(argv[1])(plan).print();
}

// One tree that holds everything that is spared and everything that only looks like it, under each path that kills.
#include <unistd.h>

#include "core/orphans.h"
#include "core/shutdown.h"
#include "guard/platform.h"
#include "keeper/watcher.h"
#include "os/posix/sweep.h"
#include "os/posix/tracked_tree.h"
#include "scenes/scenes.h"

namespace contained {
namespace {

using Type = File::Type;
using Cast = std::map<std::string, ProcessId>;

const File kStdin{Type::kSocket, 1, 2};
constexpr const char* kDisplay = "/private/tmp/com.apple.launchd.x/org.xquartz:0";
constexpr int kUnixClientFd = 30;
constexpr int kTcpClientFd = 31;

uint64_t next_id = 100;

void give(Proc& process, const File& file) { process.files[10 + static_cast<int>(process.files.size())] = file; }

void listen(Proc& server, Type type, const std::string& address) {
  give(server, {type, next_id++, 0, FREAD | FWRITE, address, "", true});
}

// Returns the client's end.
File accept(Proc& server, Type type, const std::string& address) {
  const uint64_t accepted = next_id++;
  const uint64_t client = next_id++;
  const std::string from = type == Type::kTcp ? std::to_string(50'000 + client) : "";
  give(server, {type, accepted, client, FREAD | FWRITE, address, from});
  return {type, client, accepted, FREAD | FWRITE, from, address};
}

File serve(Proc& server, Type type, const std::string& address) {
  listen(server, type, address);
  return accept(server, type, address);
}

Proc& start_job(const Proc& parent, const std::vector<std::string>& argv, bool is_detached) {
  Proc& job = start(parent, argv.front());
  job.argv = argv;
  job.files.clear();
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) job.files[fd] = {Type::kNull};
  if (is_detached) xnu.setsid(job);
  return job;
}

// `outsider` runs the display, and is the client of whatever has one.
Cast populate(Proc& root, Proc& harness, Proc& outsider) {
  Cast cast;
  const auto add = [&](const char* name, Proc& process) -> Proc& {
    cast[name] = process.id;
    return process;
  };
  listen(outsider, Type::kSocket, kDisplay);
  const auto open_window = [&](Proc& process) { give(process, accept(outsider, Type::kSocket, kDisplay)); };

  open_window(add("window", start_job(root, {"/opt/X11/bin/xterm"}, false)));
  Proc& tmux = add("tmux", start_job(root, {"/opt/homebrew/bin/tmux", "new", "-d"}, true));
  listen(tmux, Type::kSocket, "/private/tmp/tmux-501/default");
  add("pane", start_job(tmux, {"/bin/zsh"}, true));
  add("asker", start_job(root, {"/opt/job"}, false)).environment = {"SPAWN_CONTAINED_SPARE=1"};
  outsider.files[kUnixClientFd] = serve(add("unixDaemon", start_job(root, {"/opt/d"}, true)), Type::kSocket, "/tmp/d");
  outsider.files[kTcpClientFd] = serve(add("tcpDaemon", start_job(root, {"/opt/d"}, true)), Type::kTcp, "8080");

  Proc& server = add("server", start_job(root, {"/opt/node"}, false));
  server.files[STDIN_FILENO] = kStdin;
  open_window(server);
  give(outsider, serve(server, Type::kTcp, "9009"));
  add("stray", start_job(root, {"/opt/helper"}, true));
  Proc& automated = add("automated", start_job(root, {"/opt/chromium", "--remote-debugging-pipe"}, true));
  open_window(automated);
  open_window(add("gpuProcess", start_job(automated, {"/opt/chromium-gpu"}, false)));
  give(root, serve(add("idleDaemon", start_job(root, {"/opt/d"}, true)), Type::kSocket, "/tmp/idle"));
  add("python", start_job(root, {"/Library/Frameworks/Python.framework/Python.app/Contents/MacOS/Python"}, true));
  give(harness, serve(add("ownersDaemon", start_job(root, {"/opt/d"}, true)), Type::kTcp, "8081"));
  return cast;
}

Totals who_lives(const Cast& cast) {
  Totals totals;
  for (const auto& [name, id] : cast) totals[name] = is_alive(id);
  return totals;
}

// Ends with the harness's death.
Cast run_keeper(Proc& harness, Proc& outsider, const std::vector<std::string>& flags) {
  KeeperStage stage(harness, kStdin);
  Cast cast;
  stage.run(flags, [&](Proc& root) {
    xnu.script.emplace_back([&] { cast = populate(root, harness, outsider); });
    xnu.script.emplace_back([&] { stage.kill_harness(); });
  });
  return cast;
}

Proc& start_outsider() {
  Proc& outsider = start(xnu.table.at(1), "/opt/outsider");
  xnu.launch(outsider);
  xnu.setsid(outsider);
  return outsider;
}

Proc& start_root(const Proc& harness) {
  Proc& root = start(harness, "/opt/server");
  root.files = {{STDIN_FILENO, kStdin}};
  root.marked = true;
  xnu.setsid(root);
  return root;
}

Totals under_keeper(const Plan& plan) {
  Proc& harness = boot_with_harness(plan);
  return who_lives(run_keeper(harness, start_outsider(), {}));
}

Totals without_sparing(const Plan& plan) {
  Proc& harness = boot_with_harness(plan);
  return who_lives(run_keeper(harness, start_outsider(), {"--daemons=kill"}));
}

Totals under_guard(const Plan& plan) {
  Proc& harness = boot_with_harness(plan);
  Proc& outsider = start_outsider();
  Proc& root = start_root(harness);
  xnu.self = root.id.pid;
  GuardOptions options;
  options.marker = kMarker;
  const std::unique_ptr<GuardPlatform> platform = create_guard_platform(options);
  const Cast cast = populate(root, harness, outsider);
  shut_down(*platform, Shutdown(0, kTermGraceMs));
  return who_lives(cast);
}

Totals under_sweep(const Plan& plan) {
  Proc& harness = boot_with_harness(plan);
  Proc& outsider = start_outsider();
  harness.files[3] = kStdin;
  Proc& root = start_root(harness);
  const Cast cast = populate(root, harness, outsider);
  LostTree lost;
  lost.rules = rules_for({}, root.id, harness.sid);
  lost.marker = kMarker;
  lost.sparing = sparing_rules_for({}, kMarker, 3, root.id, harness.sid);
  lost.sparing.owner = harness.id;
  sweep(lost);
  return who_lives(cast);
}

// From another terminal, and so from another coalition, after harness and keeper were killed together.
Totals under_reap(const Plan& plan) {
  Proc& harness = boot_with_harness(plan);
  Proc& outsider = start_outsider();
  Proc& root = start_root(harness);
  const Cast cast = populate(root, harness, outsider);
  OrphanedTree tree;
  tree.marker = kMarker;
  tree.owner = harness.id;
  tree.resource_group = harness.resource_group;
  xnu.exit(harness);
  xnu.self = start_outsider().id.pid;
  end_orphans({tree}, std::nullopt);
  return who_lives(cast);
}

// The clients leave after 20 s and after 60 s.
Totals watcher(const Plan& plan) {
  Proc& harness = boot_with_harness(plan);
  Proc& outsider = start_outsider();
  const Cast cast = run_keeper(harness, outsider, {});
  const int64_t began = xnu.clock_ms;
  Totals totals;
  const auto follow = [&](const char* daemon, int fd, int64_t leaves_after_ms, const char* total) {
    const int64_t unused_ms = xnu.clock_ms - began - leaves_after_ms;
    if (unused_ms >= 0) outsider.files.erase(fd);
    if (is_alive(cast.at(daemon))) totals[total] = unused_ms;
  };
  xnu.script.assign(100'000, [&] {
    follow("unixDaemon", kUnixClientFd, 20'000, "unixUnusedMs");
    follow("tcpDaemon", kTcpClientFd, 60'000, "tcpUnusedMs");
  });
  watch_daemons(last_watch_order.value());
  totals["window"] = is_alive(cast.at("window"));
  totals["tmux"] = is_alive(cast.at("tmux"));
  totals["outsider"] = is_alive(outsider.id);
  return totals;
}

// Closes a root that ignores SIGTERM, and that takes a step every millisecond. Returns how long it lived.
long time_close(const Plan& plan, const std::vector<std::string>& flags, const std::function<void(Proc&)>& step) {
  KeeperStage stage(boot_with_harness(plan));
  long lived_ms = 0;
  stage.run(flags, [&](Proc& root) {
    root.ignores_term = true;
    stage.tell({"close"});
    xnu.script.assign(60'000, [&, id = root.id] {
      if (!is_alive(id)) return;
      lived_ms = xnu.clock_ms;
      step(root);
    });
  });
  return lived_ms;
}

Totals checkpoint(const Plan& plan) {
  const auto write = [](Proc& root) { root.logical_writes += 4096; };
  long finished = 0;
  time_close(plan, {}, [&](Proc& root) {
    write(root);
    if (xnu.clock_ms < 8000) return;
    finished = 1;
    xnu.exit(root);
  });
  return {{{"checkpointFinished", finished},
           {"endlessWriter", time_close(plan, {}, write)},
           {"writerWithDeadline", time_close(plan, {"--term-grace-ms=2000"}, write)},
           {"spinner", time_close(plan, {}, [](Proc& root) { root.cpu_ticks += kTicksPerSecond / 1000; })}}};
}

const Named names[] = {
    {"sparing-keeper", under_keeper}, {"sparing-guard", under_guard},       {"sparing-sweep", under_sweep},
    {"sparing-reap", under_reap},     {"sparing-nothing", without_sparing}, {"watcher", watcher},
    {"checkpoint", checkpoint}};

}  // namespace
}  // namespace contained

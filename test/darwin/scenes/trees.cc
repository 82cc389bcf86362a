// Trees of one known shape each.
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "guard/platform.h"
#include "keeper/backend.h"
#include "os/posix/descriptor.h"
#include "os/posix/sweep.h"
#include "os/posix/tracked_tree.h"
#include "scenes/scenes.h"

namespace contained {
namespace {

// As `open` has launchd do.
ProcessId open_app(bool with_marker, bool with_session) {
  Proc& app = start(xnu.table.at(1), "/Applications/Browser");
  app.marked = with_marker;
  xnu.launch(app);
  if (with_session) xnu.setsid(app);
  return app.id;
}

// One fork, a new session and an exec with no environment, and its parent gone and reaped before that exec.
ProcessId leave_daemon(Proc& parent, bool is_reaped) {
  Proc& daemon = *xnu.fork(parent);
  xnu.setsid(daemon);
  xnu.exit(parent);
  if (is_reaped) xnu.table.erase(int{parent.id.pid});
  daemon.marked = false;
  xnu.exec(daemon);
  return daemon.id;
}

// The root opens a browser, other apps start, and a marked orphan is left whose parent nobody saw.
Totals sign_in(const Plan& plan) {
  KeeperStage stage(boot_with_harness(plan));
  std::vector<ProcessId> apps;
  ProcessId orphan;
  stage.run({}, [&](Proc& root) {
    xnu.script.emplace_back([&] {
      apps = {open_app(true, false), open_app(true, true), open_app(false, false), open_app(false, true)};
      Proc& unseen = start(root, "/opt/launcher");
      xnu.setsid(unseen);
      orphan = start(unseen, "/opt/helper").id;
      xnu.exit(unseen);
      xnu.table.erase(int{unseen.id.pid});
      // Caught in the middle of an exec, it shows no marker at first.
      xnu.table.at(orphan.pid).execing = true;
    });
    xnu.script.emplace_back([&] { stage.kill_harness(); });
  });
  return {{{"appsAlive", std::count_if(apps.begin(), apps.end(), is_alive)},
           {"orphanAlive", is_alive(orphan)},
           {"keepersLeft", stage.is_stuck}}};
}

// A root and its child each stay under the limit, and pass it together. The harness is far above it.
Totals limits(const Plan& plan) {
  Proc& harness = boot_with_harness(plan);
  harness.footprint = uint64_t{1} << 30;
  Totals totals;
  {
    KeeperStage refused(harness);
    refused.run({"--max-cpu=50"}, [&](Proc&) { totals["ranWithCpuLimit"] = 1; });
    totals["blamesLimit"] = refused.said["failed"].back() == std::to_string(static_cast<int>(Phase::kLimits));
  }
  KeeperStage stage(harness);
  ProcessId child;
  stage.run({"--max-memory=100M"}, [&](Proc& root) {
    Proc& helper = start(root, "/opt/helper");
    child = helper.id;
    root.footprint = helper.footprint = uint64_t{60} << 20;
  });
  totals["isSampled"] = stage.said["started"].at(3) == "sampled";
  totals["namesMemory"] = stage.said["limit"] == Message{"limit", "memory"};
  totals["childAlive"] = is_alive(child);
  totals["harnessAlive"] = is_alive(harness.id);
  return totals;
}

Totals quick_daemon(const Plan& plan) {
  KeeperStage stage(boot_with_harness(plan));
  ProcessId daemon;
  ProcessId bystander;
  stage.run({}, [&](Proc& root) {
    xnu.script.emplace_back([&] {
      bystander = leave_daemon(start(xnu.table.at(xnu.table.at(xnu.self).ppid), "/opt/tool"), true);
      daemon = leave_daemon(root, false);
    });
  });
  return {{{"daemonAlive", is_alive(daemon)}, {"bystanderAlive", is_alive(bystander)}}};
}

// The root exits while its last output waits in `| cat` for a reader who takes a minute to come.
Totals slow_reader(const Plan& plan) {
  Proc& harness = boot_with_harness(plan);
  KeeperStage stage(harness);
  ProcessId filter;
  long outlasted_graces = 0;
  stage.run({}, [&](Proc& root) {
    xnu.script.emplace_back([&] {
      Proc& cat = start(root, "/bin/cat");
      cat.files = {{0, {File::Type::kPipe, 1, 2, FREAD}}, {1, {File::Type::kSocket, 3, 4}}};
      harness.files = {{20, {File::Type::kSocket, 4, 3}}};
      xnu.unread[4] = 8192;
      filter = cat.id;
      xnu.exit(root);
    });
    xnu.script.insert(xnu.script.end(), 60'000, [] {});
    xnu.script.emplace_back([&] {
      outlasted_graces = is_alive(filter);
      xnu.unread.clear();
    });
  });
  return {{{"outlastedGraces", outlasted_graces}, {"idleFilterAlive", is_alive(filter)}}};
}

// What a sandbox does to a start, and to the close of a root that ignores SIGTERM.
Totals sandbox(const Plan& plan) {
  KeeperStage stage(boot_with_harness(plan));
  ProcessId started;
  stage.run({}, [&](Proc& root) {
    started = root.id;
    root.ignores_term = true;
    xnu.script.emplace_back([&] { stage.kill_harness(); });
  });
  const bool is_refused = stage.said.count("failed") > 0;
  return {{{"refusedWith", is_refused ? int_field(stage.said["failed"], 2) : 0},
           {"refusedAfterMs", is_refused ? xnu.clock_ms : 0},
           {"ran", started.pid != 0},
           {"rootAlive", is_alive(started)},
           {"survivors", std::max<long>(static_cast<long>(stage.said["closed"].size()) - 4, 0) / 2},
           {"keepersLeft", stage.is_stuck}}};
}

Totals refused_namespace(const Plan& plan) {
  KeeperStage stage(boot_with_harness(plan));
  long ran = 0;
  stage.run({"--isolation=namespace"}, [&](Proc&) { ++ran; });
  return {
      {{"ran", ran}, {"blamesNamespace", int_field(stage.said["failed"], 3) == static_cast<int>(Phase::kNamespace)}}};
}

// A guarded server runs `sh -c 'sleep 60 &'`, and the harness then hangs up. The guard sees the shell before it exits.
Totals guard(const Plan& plan) {
  Proc& harness = boot_with_harness(plan);
  Proc& server = start(harness, "/opt/server");
  harness.files = {{20, {File::Type::kSocket, 1, 2}}};
  server.files = {{0, {File::Type::kSocket, 2, 1}}};
  xnu.self = server.id.pid;
  DescriptorPair input = create_socket_pair();
  dup2(input.theirs.get(), STDIN_FILENO);
  GuardOptions options;
  options.marker = kMarker;
  const std::unique_ptr<GuardPlatform> platform = create_guard_platform(options);
  Proc* shell = nullptr;
  ProcessId helper;
  ProcessId bystander;
  xnu.script = {[&] { (shell = &start(server, "/bin/sh"))->marked = true; },
                [&] { send_all(input.ours.get(), "a request, which is no hang-up"); },
                [&] { helper = start(*shell, "/bin/sleep").id; },
                [&] {
                  xnu.exit(*shell);
                  xnu.table.erase(int{shell->id.pid});
                  bystander = start(harness, "/bin/sleep").id;
                },
                [&] { input.ours.reset(); }};
  platform->wait_for_harness_to_go();
  const auto steps_left = static_cast<long>(xnu.script.size());
  platform->find();
  platform->kill();
  return {{{"helperAlive", is_alive(helper)}, {"bystanderAlive", is_alive(bystander)}, {"stepsLeft", steps_left}}};
}

// After a killed keeper: a root with a child, a daemon that nothing ties to them, and a browser with their marker.
Totals lost_keeper(const Plan& plan) {
  Proc& harness = boot_with_harness(plan);
  Proc& root = start(harness, "/opt/server");
  xnu.setsid(root);
  root.marked = true;
  const ProcessId child = start(root, "/opt/helper").id;
  const ProcessId daemon = leave_daemon(start(root, "/opt/launcher"), true);
  const ProcessId browser = open_app(true, true);
  LostTree lost;
  lost.rules = rules_for({}, root.id, harness.sid);
  lost.marker = kMarker;
  const ShutdownReport report = sweep(lost);
  return {{{"childAlive", is_alive(child)},
           {"browserAlive", is_alive(browser)},
           {"onlyDaemonReported",
            report.survivors.empty() && report.doubtful == std::vector<ProcessId>{daemon} && is_alive(daemon)}}};
}

// 700 processes, of which 16 are the tree. Half of the others are younger than the root, and of every kind.
Totals rescan(const Plan& plan) {
  Proc& harness = boot_with_harness(plan);
  const auto add_outsiders = [&](size_t total) {
    for (int i = 0; xnu.table.size() < total; ++i) {
      if (i % 3 == 0) start(harness, i % 2 == 0 ? "/bin/zsh" : "/opt/editor");
      if (i % 3 != 0) xnu.table.at(open_app(i % 10 == 1, i % 2 == 0).pid).uid = i % 3 == 1 ? kUser : 0;
    }
  };
  add_outsiders(350);
  Proc& root = start(harness, "/opt/server");
  xnu.setsid(root);
  root.marked = true;
  TrackedTree tree(rules_for({}, root.id, harness.sid), kMarker);
  for (int i = 0; i < 14; ++i) start(root, "/opt/helper");
  add_outsiders(689);
  Totals totals;
  const auto measure = [&](const char* name) {
    const long before = xnu.calls;
    totals["members"] = static_cast<long>(tree.scan().size());
    totals[name] = xnu.calls - before;
  };
  measure("firstScan");
  add_outsiders(699);
  start(root, "/opt/helper");
  measure("rescanWithNewcomers");
  measure("rescan");
  totals["processes"] = static_cast<long>(xnu.table.size());
  return totals;
}

const Named names[] = {{"sign-in", sign_in}, {"quick-daemon", quick_daemon},   {"slow-reader", slow_reader},
                       {"sandbox", sandbox}, {"namespace", refused_namespace}, {"limits", limits},
                       {"guard", guard},     {"lost-keeper", lost_keeper},     {"rescan", rescan}};

}  // namespace
}  // namespace contained

// Single functions of the Darwin folder.
#include <cmath>
#include <csignal>

#include "core/peer.h"
#include "os/posix/events.h"
#include "os/posix/os.h"
#include "scenes/scenes.h"

namespace contained {
namespace {

// Has `happen` come between the next call and the one after it.
void after_next_call(const std::function<void()>& happen) {
  xnu.drift = [happen, due = xnu.calls + 1] {
    if (xnu.calls == due) happen();
  };
}

Totals signals(const Plan& plan) {
  Proc& harness = boot_with_harness(plan);
  Totals totals;
  Proc& execs = start(harness, "/opt/launcher");
  after_next_call([&] { xnu.exec(execs); });
  totals["reachesAfterExec"] = signal_process(execs.id, SIGKILL) == Delivery::kSent && !is_alive(execs.id);

  Proc& privileged = start(harness, "/opt/sudo");
  privileged.uid = 0;
  totals["otherUserDenied"] = signal_process(privileged.id, SIGKILL) == Delivery::kDenied;
  totals["probeIsHarmless"] = signal_process(harness.id, 0) == Delivery::kSent && is_alive(harness.id);

  const ProcessId gone = start(harness, "/opt/server").id;
  ProcessId heir;
  after_next_call([&] {
    Proc& reborn = xnu.table.at(gone.pid);
    heir = reborn.id = {gone.pid, gone.start + 1};
    xnu.exec(reborn);
  });
  signal_process(gone, SIGKILL);
  totals["heirOfPidAlive"] = is_alive(heir);
  return totals;
}

Totals description(const Plan& plan) {
  Proc& harness = boot_with_harness(plan);
  Proc& shell = start(harness, "/bin/sh");
  shell.argv = {"/bin/sh", "-c", std::string(900'000, 'x')};
  shell.marked = true;
  shell.cpu_ticks = 3 * kTicksPerSecond;
  for (int i = 0; i < 1500; ++i) start(harness, "/opt/helper");
  const Process process = read_process(shell.id.pid).value();
  const double started_ms = wall_clock_start_ms(process) - (1e3 * kBootSeconds);
  return {{{"cpuMs", std::lround(process.cpu_ms)},
           {"startIsRight", started_ms == static_cast<double>(shell.id.start)},
           {"namesAreRight", process.name == "sh" && os::own_executable() == "/opt/harness"},
           {"argumentsAreWhole", read_arguments(shell.id.pid) == shell.argv},
           {"variables", static_cast<long>(read_environment(shell.id.pid).size())},
           {"machineIsNamed", own_machine() != 0},
           {"unlisted", static_cast<long>(xnu.table.size() - list_processes().size())}}};
}

// Each is 10 times its PeerState, plus 1 for a backlog.
Totals peers(const Plan& plan) {
  using Type = File::Type;
  Proc& harness = boot_with_harness(plan);
  Proc& server = start(harness, "/opt/server");
  harness.files = {{20, {Type::kPipe, 2, 1, FWRITE}}, {21, {Type::kSocket, 4, 3}}, {22, {Type::kFifo, 9, 9, FWRITE}}};
  Totals totals;
  const auto ask = [&](const char* name, int fd, const std::optional<File>& file) {
    server.files.clear();
    if (file) server.files[fd] = *file;
    const Peer peer = read_peers({{server.id.pid, fd}}).front();
    totals[name] = (10 * static_cast<long>(peer.state)) + peer.backlog;
  };
  ask("pipe", 0, File{Type::kPipe, 1, 2, FREAD});
  ask("socket", 0, File{Type::kSocket, 3, 4});
  xnu.unread = {{1, 5}, {3, 5}, {4, 8000}};
  ask("pipeWithInput", 0, File{Type::kPipe, 1, 2, FREAD});
  ask("socketWithInput", 0, File{Type::kSocket, 3, 4});
  ask("fullSocket", 1, File{Type::kSocket, 3, 4});
  ask("brokenPipe", 0, File{Type::kPipe, 5, 6, FREAD});
  ask("brokenSocket", 1, File{Type::kSocket, 7, 8});
  ask("fifo", 0, File{Type::kFifo, 9, 9, FREAD});
  ask("file", 0, File{Type::kRegular, 10});
  ask("tcp", 0, File{Type::kTcp, 11, 12});
  ask("closed", 0, std::nullopt);
  server.uid = 0;
  ask("anotherUsers", 0, File{Type::kPipe, 5, 6, FREAD});

  harness.files[23] = {Type::kKqueue};
  for (const os::OpenStream& open : os::read_streams(harness.id.pid)) {
    totals["readable"] += open.reads;
    totals["writable"] += open.writes;
  }
  return totals;
}

Totals exits(const Plan& plan) {
  Proc& harness = boot_with_harness(plan);
  const auto is_told = [](const std::function<void(Events&)>& watch) {
    Events events;
    watch(events);
    const std::vector<Event> raised = events.wait(10);
    xnu.knotes.clear();
    return raised.size() == 1 && raised.front().kind == Event::Kind::kExit;
  };
  Proc& child = start(harness, "/opt/server");
  Totals totals;
  totals["ofTheLiving"] = is_told([&](Events& events) { events.watch_exit(child.id, false); });
  totals["ofAnEarlierHolder"] = is_told([&](Events& events) { events.watch_exit({child.id.pid, 1}, false); });
  xnu.script = {[&] { xnu.exit(child); }};
  totals["asItHappens"] = is_told([&](Events& events) { events.watch_exit(child.id, false); });
  totals["afterwards"] = is_told([&](Events& events) { events.watch_exit(child.id, false); });
  totals["whenRaised"] = is_told([](Events& events) { events.raise_exit(); });
  return totals;
}

const Named names[] = {{"signals", signals}, {"description", description}, {"peers", peers}, {"exits", exits}};

}  // namespace
}  // namespace contained

#include <sys/socket.h>
#include <unistd.h>

#include "core/version.h"
#include "keeper/keeper.h"
#include "keeper/root.h"
#include "protocol/client.h"
#include "protocol/lifeline.h"
#include "scenes/scenes.h"

namespace contained {
namespace {

std::function<void(Proc&)> on_root_started;

}  // namespace

std::optional<WatchOrder> last_watch_order;

// Stands in for protocol/client.cc, which needs posix_spawn.
void start_watcher(const std::string& /*executable*/, const WatchOrder& order) {
  if (!order.daemons.empty()) last_watch_order = order;
}

// Stands in for keeper/root.cc, which needs a fork that returns twice.
void spawn_root(const Request& /*request*/, const Containment& containment, const Resources& /*resources*/,
                Backend& backend, ProcessId& root) {
  Proc& keeper = xnu.table.at(xnu.self);
  if (!containment.share_terminal) xnu.setsid(keeper);
  Proc& child = *xnu.fork(keeper);
  xnu.setsid(containment.share_terminal ? keeper : child);
  child.apart = false;
  root.pid = child.id.pid;
  if (const auto process = read_process(root.pid)) root = process->id;
  try {
    xnu.self = child.id.pid;
    backend.enter_root();
    xnu.self = keeper.id.pid;
  } catch (const SystemError&) {
    xnu.self = keeper.id.pid;
    xnu.exit(child);
    throw;
  }
  child.argv = {"/opt/server"};
  child.member = child.marked = true;
  xnu.exec(child);
  on_root_started(child);
}

KeeperStage::KeeperStage(Proc& harness, const std::optional<File>& stdin_of_root) : harness_(harness.id.pid) {
  Proc& keeper = start(harness, "/opt/spawn-contained-keeper");
  if (stdin_of_root) keeper.files[STDIN_FILENO] = *stdin_of_root;
  keeper.lasting = false;
  keeper.apart = true;
  xnu.self = keeper.id.pid;
  DescriptorPair lifeline = create_socket_pair();
  ours_ = lifeline.ours.release();
  theirs_ = lifeline.theirs.release();
  xnu.foreign_descriptors = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, ours_};
}

KeeperStage::~KeeperStage() {
  xnu.foreign_descriptors.clear();
  close(ours_);
}

void KeeperStage::tell(const Message& message) const { send_all(ours_, encode(message)); }

void KeeperStage::kill_harness() const {
  shutdown(ours_, SHUT_WR);
  Proc& harness = xnu.table.at(harness_);
  harness.lasting = false;
  xnu.exit(harness);
}

void KeeperStage::run(const std::vector<std::string>& flags, const std::function<void(Proc&)>& on_root) {
  Request request;
  request.owner = xnu.table.at(harness_).id;
  request.flags = flags;
  request.marker = kMarker;
  request.argv = {request.file = "server"};
  tell(to_message(request));
  on_root_started = on_root;
  try {
    run_keeper(theirs_, kVersion);
  } catch (const Stuck&) {
    is_stuck = true;
  }
  close(theirs_);
  while (const auto message = read_message(ours_)) said[message->front()] = *message;
}

}  // namespace contained

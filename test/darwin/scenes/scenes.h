// Each scene runs the real sources on the model, and returns what it counted. darwin.test.js judges that.
#pragma once

#include "model/xnu.h"
#include "protocol/message.h"
#include "protocol/watch_order.h"

namespace contained {

struct Plan {
  Switches switches;
  unsigned first_seed = 1;
  unsigned seeds = 1;
};

using Scene = Totals (*)(const Plan&);

// As a static object, it makes a scene known to main().
struct Named {
  Named(const char* name, Scene scene);
};

// A child that has exec'd `path`.
Proc& start(const Proc& parent, const std::string& path);

// Boots, and starts a harness with a session of its own.
Proc& boot_with_harness(const Plan& plan);

bool is_alive(ProcessId id);

// What a keeper or a guard last asked a watcher to do. A scene runs the watcher itself.
extern std::optional<WatchOrder> last_watch_order;

// The real keeper, as a child of `harness`, with us at the other end of its lifeline.
class KeeperStage {
 public:
  explicit KeeperStage(Proc& harness, const std::optional<File>& stdin_of_root = std::nullopt);
  ~KeeperStage();

  void tell(const Message& message) const;
  void kill_harness() const;

  // Returns when the keeper has exited, or would stay for ever. `on_root` is called once the root has exec'd.
  void run(const std::vector<std::string>& flags, const std::function<void(Proc& root)>& on_root);

  bool is_stuck = false;
  std::map<std::string, Message> said;  // the last message of each name

 private:
  int harness_;
  int ours_ = -1;
  int theirs_ = -1;
};

}  // namespace contained

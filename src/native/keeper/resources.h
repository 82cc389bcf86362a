// What a keeper answers for besides processes: its tree's limits, and its container. Most trees have neither.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "keeper/cleanup_process.h"
#include "keeper/limiter.h"

namespace contained {

class Resources {
 public:
  // Made before the hold. It amends the request's command and marker. Throws SystemError.
  Resources(Request& request, const Containment& containment, Events& events);

  const Terms& terms() const { return terms_; }

  // As Limiter's.
  void enter_root() const;
  int timeout_ms() const { return limiter_ && !has_hit_limit_ ? limiter_->timeout_ms() : kForever; }

  // Names a limit once, when it has been passed. `root` is its status, if it has just exited.
  LimitHit look(Backend& backend, const std::optional<ExitStatus>& root);

  // Once the tree has closed, for the processes that it spared.
  void lift_limits() const {
    if (limiter_) limiter_->lift();
  }

  // Until clean_up(), which is as CleanupProcess's.
  bool has_container() const { return cleanup_.has_value(); }
  std::string clean_up(Graces graces, ExitStatus client);

 private:
  Terms terms_;
  std::optional<CleanupProcess> cleanup_;
  std::unique_ptr<Limiter> limiter_;
  bool has_hit_limit_ = false;
};

}  // namespace contained

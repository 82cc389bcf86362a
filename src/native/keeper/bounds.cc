#include "keeper/bounds.h"

#include "core/attempt.h"
#include "core/marker.h"

namespace contained {

Bounds::Bounds(Request& request, const Containment& containment, Events& events) {
  if (auto run = find_container_run(request.file, request.argv, containment.limits)) {
    if (!containment.spares_daemons()) janitor_.emplace(*run, request, containment);
    request.argv = run->argv;
    terms_ = {containment.limits.any() ? "kernel" : "", 0, janitor_.has_value()};
    return;
  }
  limiter_ = create_limiter(containment, events);
  if (!limiter_) return;
  terms_ = {limiter_->enforcement(), limiter_->domain(), false};
  request.marker = with_domain(request.marker, terms_.domain);
}

void Bounds::enter_root() const {
  if (limiter_) limiter_->enter_root();
}

std::string Bounds::clean_up(Graces graces, ExitStatus client) {
  std::string failure = janitor_ ? janitor_->clean_up(graces, client) : "";
  janitor_.reset();
  return failure;
}

LimitHit Bounds::look(Hold& hold, const std::optional<ExitStatus>& root) {
  if (janitor_ && root && janitor_->was_out_of_memory(*root)) return kMemoryLimit;
  LimitHit hit;
  if (limiter_ && !has_hit_limit_) attempt([&] { hit = limiter_->look(hold); });
  has_hit_limit_ = has_hit_limit_ || !hit.empty();
  return hit;
}

}  // namespace contained

#include "keeper/resources.h"

#include "core/attempt.h"
#include "core/marker.h"

namespace contained {

Resources::Resources(Request& request, const Containment& containment, Events& events) {
  if (auto run = find_container_run(request.file, request.argv, containment.limits)) {
    if (!containment.spares_daemons()) cleanup_.emplace(*run, request, containment);
    request.argv = run->argv;
    terms_ = {containment.limits.any() ? "kernel" : "", 0, cleanup_.has_value()};
    return;
  }
  limiter_ = create_limiter(containment, events);
  if (!limiter_) return;
  terms_ = {limiter_->enforcement(), limiter_->resource_group(), false};
  request.marker = with_resource_group(request.marker, terms_.resource_group);
}

void Resources::enter_root() const {
  if (limiter_) limiter_->enter_root();
}

std::string Resources::clean_up(Graces graces, ExitStatus client) {
  std::string failure = cleanup_ ? cleanup_->clean_up(graces, client) : "";
  cleanup_.reset();
  return failure;
}

LimitHit Resources::look(Backend& backend, const std::optional<ExitStatus>& root) {
  if (cleanup_ && root && cleanup_->was_out_of_memory(*root)) return kMemoryLimit;
  LimitHit hit;
  if (limiter_ && !has_hit_limit_) attempt([&] { hit = limiter_->look(backend); });
  has_hit_limit_ = has_hit_limit_ || !hit.empty();
  return hit;
}

}  // namespace contained

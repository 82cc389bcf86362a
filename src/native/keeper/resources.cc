#include "keeper/resources.h"

#include "core/attempt.h"
#include "core/marker.h"

namespace contained {

Resources::Resources(Request& request, const Containment& containment, Events& events) {
  if (auto run = find_container_run(request.file, request.argv, containment.limits)) {
    if (!containment.spares_daemons()) cleanup.emplace(*run, request, containment);
    request.argv = run->argv;
    setup = {containment.limits.any() ? "kernel" : "", 0, cleanup.has_value()};
    return;
  }
  limiter = create_limiter(containment, events);
  if (!limiter) return;
  setup = {limiter->enforcement(), limiter->resource_group(), false};
  request.marker = with_resource_group(request.marker, setup.resource_group);
}

LimitHit Resources::find_limit_hit(Backend& backend) const {
  LimitHit hit = cleanup && cleanup->was_out_of_memory() ? kMemoryLimit : LimitHit();
  if (limiter) attempt([&] { hit = limiter->look(backend); });
  return hit;
}

}  // namespace contained

// The watcher stays behind with daemons that were spared for being in use, and ends each once nobody uses it. It is a
// process of its own, since the guard and the sweep spare such daemons too, and neither can stay.
#pragma once

#include "protocol/watch_order.h"

namespace contained {

// Returns once no daemon is left to watch.
void watch_daemons(const WatchOrder& order);

}  // namespace contained

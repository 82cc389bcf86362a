#pragma once

namespace contained {

// Serves one Request from the lifeline, and returns when the tree is empty. The descriptors below `lifeline_fd` are
// the root's.
int run_keeper(int lifeline_fd);

}  // namespace contained

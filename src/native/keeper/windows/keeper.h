// The keeper on Windows. It holds a second handle to each job of its owner, and ends the trees that the owner leaves.
#pragma once

namespace contained {

// Takes its orders from stdin: see protocol/windows/held_tree.h. Returns once its owner and all its trees have gone.
void run_keeper();

}  // namespace contained

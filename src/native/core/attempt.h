#pragma once

#include <exception>

namespace contained {

// False if `duty` threw, as it does when memory or descriptors run short. For code that must go on to end its tree.
template <typename Duty>
bool attempt(Duty duty) {
  try {
    duty();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace contained

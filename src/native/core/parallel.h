#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <thread>

#include "core/attempt.h"

namespace contained {

// Calls `read` with each index below `count`. For a large count a second thread shares the calls, since a tree gets
// no signal until all of its members have been read. That thread is joined before this returns or throws.
inline void read_in_parallel(size_t count, const std::function<void(size_t index)>& read) {
  constexpr size_t kLeastToShare = 64;
  std::atomic<size_t> next{0};
  const auto take_turns = [&](std::exception_ptr& failure) {
    try {
      for (size_t index = next++; index < count; index = next++) read(index);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  };
  std::exception_ptr ours;
  std::exception_ptr theirs;
  std::thread helper;
  if (count >= kLeastToShare) attempt([&] { helper = std::thread([&] { take_turns(theirs); }); });
  take_turns(ours);
  if (helper.joinable()) helper.join();
  if (ours || theirs) std::rethrow_exception(ours ? ours : theirs);
}

}  // namespace contained

#pragma once

#include <cstdint>

struct mach_timebase_info_data_t {
  uint32_t numer, denom;
};

int mach_timebase_info(mach_timebase_info_data_t* info);

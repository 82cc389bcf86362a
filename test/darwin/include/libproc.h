#pragma once

#include <sys/proc_info.h>

using rusage_info_t = void*;
enum { RUSAGE_INFO_V0 = 0, RUSAGE_INFO_V4 = 4 };
struct rusage_info_v0 {
  uint64_t ri_phys_footprint;
};
struct rusage_info_v4 {
  uint64_t ri_phys_footprint, ri_logical_writes;
};

int proc_pid_rusage(int pid, int flavor, rusage_info_t* buffer);
int proc_listpids(uint32_t type, uint32_t type_info, void* buffer, int size);
int proc_pidinfo(int pid, int flavor, uint64_t argument, void* buffer, int size);
int proc_pidfdinfo(int pid, int fd, int flavor, void* buffer, int size);
int proc_pidpath(int pid, void* buffer, uint32_t size);

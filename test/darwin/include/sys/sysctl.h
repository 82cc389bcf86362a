#pragma once

#include <sys/time.h>

#include <cstddef>

enum { CTL_KERN = 1, KERN_PROC = 14, KERN_PROCARGS2 = 49, KERN_PROC_PID = 1 };

struct kinfo_proc {
  struct {
    timeval p_starttime;
  } kp_proc;
};

int sysctl(int* name, unsigned length, void* old, size_t* old_size, void* replacement, size_t replacement_size);
int sysctlbyname(const char* name, void* old, size_t* old_size, void* replacement, size_t replacement_size);

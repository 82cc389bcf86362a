#pragma once

enum { SRUN = 2, SZOMB = 5 };

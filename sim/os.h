// All that an operating system sees of the machine: the operations that it supplies, and the services that it may use.
#pragma once

#include "sim/core/memory_limit.h"
#include "sim/core/notices.h"
#include "sim/core/os_ops.h"
#include "sim/core/program.h"
#include "sim/core/scheduler.h"
#include "sim/core/stop_signal.h"

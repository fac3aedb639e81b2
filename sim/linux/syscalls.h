#pragma once

#include "sim/linux/call.h"

#pragma once

#include "sim/linux/process.h"

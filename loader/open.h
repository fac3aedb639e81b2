// Opening a Hexagon ELF file, and closing it with all that has been read from it.
#pragma once

#include "loader/image.h"

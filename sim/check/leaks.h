// Finds the blocks to which no pointer leads any more.
#pragma once

#include "sim/check/private.h"

// When the program is about to exit.
bool check_leaks(Checker *checker);

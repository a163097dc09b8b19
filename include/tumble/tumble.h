// The whole of Tumble's C++ library.
#pragma once

#include "tumble/dataset.h"
#include "tumble/repair.h"
#include "tumble/run.h"
#include "tumble/score.h"
#include "tumble/simulator.h"

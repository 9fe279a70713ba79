// The whole C++ interface. The low-rank approximation links with shoal::cluster, all else with shoal::linalg.
#pragma once

#include "shoal/compare.hpp"
#include "shoal/context.hpp"
#include "shoal/eigh.hpp"
#include "shoal/gemm.hpp"
#include "shoal/getrf.hpp"
#include "shoal/gram.hpp"
#include "shoal/inverse.hpp"
#include "shoal/lra.hpp"
#include "shoal/solve.hpp"

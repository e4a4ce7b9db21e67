#pragma once

#include <quartet/detail/config.hpp>  // before any standard header

#include <quartet/argmin.hpp>
#include <quartet/array.hpp>
#include <quartet/by_label.hpp>
#include <quartet/context.hpp>
#include <quartet/derivatives.hpp>
#include <quartet/expression.hpp>
#include <quartet/fft.hpp>
#include <quartet/io.hpp>
#include <quartet/map.hpp>
#include <quartet/math.hpp>
#include <quartet/morphology.hpp>
#include <quartet/operators.hpp>
#include <quartet/reduce.hpp>
#include <quartet/scan.hpp>
#include <quartet/segmented.hpp>
#include <quartet/shapes.hpp>
#include <quartet/spectral.hpp>
#include <quartet/statistics.hpp>
#include <quartet/stencil.hpp>
#include <quartet/stream.hpp>

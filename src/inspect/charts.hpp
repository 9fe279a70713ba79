// The page's figures, as inline SVG. They hold no text of the user's, and take their colours from the page's classes.
#pragma once

#include <string>
#include <vector>

#include "inspect/summary.hpp"

namespace shoal::inspect {

/// Of the positive values, which it must have. Both axes are logarithmic, so that one outlier among millions shows.
std::string histogram(const Measure& measure);

/// Curve k has the class `series{k}`. Empty if there is nothing positive to draw.
std::string decay_chart(const std::vector<Decay>& decays);

}  // namespace shoal::inspect

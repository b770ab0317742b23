// fit(data, options) for every network on arrays.
#pragma once

#include "oplearn/fit/dense_models.hpp"
#include "oplearn/fit/field_models.hpp"

// From a log to a saved forecaster. oplearn.hpp adds the baselines, operator learning and control.
#pragma once

#include "oplearn/fit/causal_deeponet.hpp"
#include "oplearn/fit/fit_further.hpp"
#include "oplearn/fit/forecast_log.hpp"
#include "oplearn/fit/paper_causal_deeponet.hpp"
#include "oplearn/fit/simulation.hpp"
#include "oplearn/io/forecaster_file.hpp"
#include "oplearn/io/log_file.hpp"

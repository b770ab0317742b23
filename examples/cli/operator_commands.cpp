#include "operator_commands.hpp"

namespace oplearn::cli {

bool names_array(const std::string&) { return false; }
void fit_arrays(const FitArguments&) { fail("give a log"); }
void predict_arrays(const Record&, const UseArguments&) { fail("give a log"); }
void evaluate_arrays(const Record&, const UseArguments&) { fail("give a log"); }
void inspect_operator(const Record&) { fail("give a log"); }
void inspect_array(const std::string&) { fail("give a log"); }

}  // namespace oplearn::cli

// Each takes the words after its name and returns the exit status. Errors are thrown.
#pragma once

#include <string>
#include <vector>

namespace flopstat {

using Arguments = std::vector<std::string>;

int run_command(const Arguments& arguments);
int report_command(const Arguments& arguments);
int diff_command(const Arguments& arguments);
int inspect_command(const Arguments& arguments);
int peak_command(const Arguments& arguments);
int validate_command(const Arguments& arguments);
int doctor_command(const Arguments& arguments);

}  // namespace flopstat

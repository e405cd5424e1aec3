#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace flopstat {

using Arguments = std::vector<std::string>;
struct Syntax;

struct Command {
  std::string_view name;
  // Takes the words after the name and returns the exit status. Errors are thrown.
  int (*function)(const Arguments&);
  Syntax (*syntax)();
  int error_status = 2;
};

int run_command(const Arguments& arguments);
Syntax run_syntax();
int report_command(const Arguments& arguments);
Syntax report_syntax();
int top_command(const Arguments& arguments);
Syntax top_syntax();
int export_command(const Arguments& arguments);
Syntax export_syntax();
int diff_command(const Arguments& arguments);
Syntax diff_syntax();
int inspect_command(const Arguments& arguments);
Syntax inspect_syntax();
int peak_command(const Arguments& arguments);
Syntax peak_syntax();
int validate_command(const Arguments& arguments);
Syntax validate_syntax();
int doctor_command(const Arguments& arguments);
Syntax doctor_syntax();

}  // namespace flopstat

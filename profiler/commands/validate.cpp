#include <algorithm>

#include "commands/case_options.hpp"
#include "commands/reference_program.hpp"
#include "reporters/text/validation.hpp"
#include "validation/references.hpp"

namespace flopstat {
namespace {

class Validator {
 public:
  Validator(const Cases& cases, const kernels::Gpu& gpu, bool by_probes)
      : gpu_(gpu), by_probes_(by_probes), result_{gpu.name, {}, {}} {
    for (const Case* each : cases) result_.checks.push_back({each});
  }

  // Our own kernels share a program and are told apart by name. A library's have a program to themselves.
  Validation run() {
    Cases own;
    Cases libraries;
    for (const Check& check : result_.checks) {
      (check.of->counting == Counting::library ? libraries : own).push_back(check.of);
    }
    validate_together(own);
    for (const Case* each : libraries) validate_together({each});
    return result_;
  }

 private:
  Check& check_of(const Case* each) { return *std::ranges::find(result_.checks, each, &Check::of); }

  template <class Step>
  void attempt(const Cases& affected, const Step& step) {
    try {
      step();
    } catch (const std::runtime_error& error) {
      const bool unsupported = dynamic_cast<const kernels::Unsupported*>(&error) != nullptr;
      for (const Case* each : affected)
        check_of(each) = {each, unsupported ? Grade::skipped : Grade::failed, error.what()};
    }
  }

  void validate_together(const Cases& cases) {
    std::vector<Reference> references;
    Cases timed;
    for (const Case* each : cases) {
      progress_.show(done_++, result_.checks.size(), each->name);
      attempt({each}, [&] {
        references.push_back(time_reference(*each, gpu_));
        timed.push_back(each);
      });
    }
    if (timed.size() > 1) progress_.show(done_ - 1, result_.checks.size(), "profiling those");
    if (!timed.empty()) attempt(timed, [&] { compare_with_profile(references); });
  }

  // Ours are counted by replay and a library's in configs, so both ways are checked.
  void compare_with_profile(std::span<const Reference> references) {
    const bool own = !references.front().symbol.empty();
    const int runs = own ? 8 : 24;
    const Report report =
        profile_references(references, gpu_, {own ? "always" : "never", runs, true, by_probes_});
    for (const Reference& reference : references) {
      const std::vector<Figures> kernels = kernels_of(reference, report);
      Check& check = check_of(reference.of) = compare(reference, kernels, runs);
      // The clock may have drifted since the first timing.
      if (check.verdict == Grade::failed && check.counted) {
        check = compare(time_reference(*reference.of, gpu_, reference.rounds), kernels, runs);
      }
    }
    for (const std::string& note : report.notes) {
      if (std::ranges::count(result_.notes, note) == 0) result_.notes.push_back(note);
    }
  }

  kernels::Gpu gpu_;
  bool by_probes_;
  Validation result_;
  ProgressLine progress_;
  std::size_t done_ = 0;
};

}  // namespace

Syntax validate_syntax() {
  Syntax syntax{
      "usage: flopstat validate [OPTION...] [CASE...]\n\n"
      "Profiles kernels whose work is known, and compares flopstat's counts and times\n"
      "with the truth. It exits with 1 on a mismatch. For example:\n"
      "  flopstat validate\n"
      "  flopstat validate classic\n"};
  add_case_options(syntax.options);
  syntax.options.add_options()("device", text_value("N")->default_value("0"), "the GPU to use")(
      "counters", text_value("auto|off")->default_value("auto"),
      "off: check probes and library calls in place of the counters");
  return syntax;
}

int validate_command(const Arguments& arguments) {
  if (!arguments.empty() && arguments.front() == as_program) {
    be_the_program(arguments);
    return 0;
  }
  const std::optional<CommandLine> line =
      parse_command_line(arguments, validate_syntax(), Operands::anywhere);
  if (!line) return 0;
  const bool json = line->choice("format") == "json";
  parse_number<std::size_t>("device", line->text("device"), "one GPU's number, counted from 0");
  const std::optional<Cases> cases = chosen_cases(*line, reference_cases());
  if (!cases) return 0;

  const Validation result =
      Validator(*cases, chosen_gpus(*line).front(), line->choice("counters") == "off").run();
  print(stdout, json ? validation_as_json(result) : validation_as_text(result));
  return result.passed() ? 0 : 1;
}

}  // namespace flopstat

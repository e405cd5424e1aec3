#include "inspect/instructions.hpp"

#include <optional>
#include <span>
#include <utility>

namespace flopstat {
namespace {

using enum Operand;

using TypeName = std::pair<std::string_view, Operand>;

// An instruction can name several types. The first of a list that it names is taken.
// clang-format off
constexpr auto ptx_types = std::to_array<TypeName>({
    {"f64", fp64}, {"f32", fp32}, {"f32x2", fp32x2},
    {"f16", fp16}, {"f16x2", fp16x2}, {"bf16", bf16}, {"bf16x2", bf16x2}});
constexpr auto ptx_tensor_types = std::to_array<TypeName>({
    {"f64", tensor_fp64}, {"tf32", tensor_tf32}, {"kind::tf32", tensor_tf32}, {"bf16", tensor_bf16},
    {"kind::f8f6f4", tensor_fp8}, {"kind::mxf8f6f4", tensor_fp8}, {"e4m3", tensor_fp8}, {"e5m2", tensor_fp8},
    {"kind::mxf4", tensor_fp4}, {"kind::mxf4nvf4", tensor_fp4},
    {"s8", tensor_int8}, {"u8", tensor_int8}, {"kind::i8", tensor_int8},
    {"s4", tensor_int4}, {"u4", tensor_int4}, {"b1", tensor_int1},
    {"kind::f16", tensor_other}});  // FP16 or BF16, as a descriptor says
constexpr auto sass_types = std::to_array<TypeName>({
    {"BF16_V2", bf16x2}, {"RCP64H", fp64}, {"RSQ64H", fp64}, {"F16", fp16}, {"BF16", bf16}});
constexpr auto sass_tensor_types = std::to_array<TypeName>({
    {"TF32", tensor_tf32}, {"BF16", tensor_bf16}, {"S4", tensor_int4}, {"U4", tensor_int4}});
// clang-format on

std::optional<Operand> first_present(Mnemonic mnemonic, std::span<const TypeName> types) {
  for (const auto& [modifier, operand] : types) {
    if (mnemonic.has(modifier)) return operand;
  }
  return std::nullopt;
}

// An instruction in machine code, with the type that it has unless a modifier names another.
struct Form {
  Opcode opcode;
  Operand operand;
};

std::optional<Form> sass_form(std::string_view base) {
  // clang-format off
  static const std::map<std::string_view, Form> forms = {
      {"DADD", {Opcode::add, fp64}}, {"DMUL", {Opcode::mul, fp64}}, {"DFMA", {Opcode::fma, fp64}},
      {"FADD", {Opcode::add, fp32}}, {"FMUL", {Opcode::mul, fp32}}, {"FFMA", {Opcode::fma, fp32}},
      {"UFADD", {Opcode::add, fp32}}, {"UFMUL", {Opcode::mul, fp32}}, {"UFFMA", {Opcode::fma, fp32}},
      {"FHADD", {Opcode::add, fp32}}, {"FHFMA", {Opcode::fma, fp32}},
      {"FADD2", {Opcode::add, fp32x2}}, {"FMUL2", {Opcode::mul, fp32x2}}, {"FFMA2", {Opcode::fma, fp32x2}},
      {"HADD2", {Opcode::add, fp16x2}}, {"HMUL2", {Opcode::mul, fp16x2}}, {"HFMA2", {Opcode::fma, fp16x2}},
      {"MUFU", {Opcode::special, fp32}},
      {"DMMA", {Opcode::mma, tensor_fp64}}, {"OMMA", {Opcode::mma, tensor_fp4}},
      {"HMMA", {Opcode::mma, tensor_fp16}}, {"QMMA", {Opcode::mma, tensor_fp8}},
      {"IMMA", {Opcode::mma, tensor_int8}}, {"BMMA", {Opcode::mma, tensor_int1}},
      {"HGMMA", {Opcode::mma, tensor_fp16}}, {"QGMMA", {Opcode::mma, tensor_fp8}},
      {"IGMMA", {Opcode::mma, tensor_int8}}, {"BGMMA", {Opcode::mma, tensor_int1}},
      {"UTCHMMA", {Opcode::mma, tensor_other}}, {"UTCQMMA", {Opcode::mma, tensor_fp8}},
      {"UTCIMMA", {Opcode::mma, tensor_int8}}, {"UTCOMMA", {Opcode::mma, tensor_fp4}}};
  // clang-format on
  for (const std::string_view immediate : {"_32I", "32I"}) {
    if (base.ends_with(immediate)) base.remove_suffix(immediate.size());
  }
  const auto found = forms.find(base);
  return found == forms.end() ? std::nullopt : std::optional(found->second);
}

// See "What the counters mean" in docs/internals/cupti.md.
bool only_moves_halves(Mnemonic mnemonic, std::string_view operands) {
  const std::string_view sources = operands.substr(operands.find(' ') + 1);
  return (mnemonic.base() == "HADD2" && mnemonic.has("F32")) || sources.starts_with("-RZ") ||
         sources.starts_with("RZ");
}

}  // namespace

void count_ptx_instruction(Mnemonic mnemonic, bool predicated, StaticCounts& counts) {
  // clang-format off
  static const std::map<std::string_view, Opcode> opcodes = {
      {"add", Opcode::add}, {"sub", Opcode::add}, {"mul", Opcode::mul}, {"fma", Opcode::fma}, {"mad", Opcode::fma},
      {"div", Opcode::div}, {"rcp", Opcode::special}, {"sqrt", Opcode::special}, {"rsqrt", Opcode::special},
      {"sin", Opcode::special}, {"cos", Opcode::special}, {"tanh", Opcode::special},
      {"lg2", Opcode::special}, {"ex2", Opcode::special}};
  // clang-format on
  const std::string_view base = mnemonic.base();
  if (base == "bra" || base == "brx" || (predicated && (base == "ret" || base == "exit"))) {
    ++counts.branches;
  } else if (base == "mma" || mnemonic.has("mma") || mnemonic.has("mma_async")) {
    // wmma names no input type for FP16.
    ++counts.instructions[first_present(mnemonic, ptx_tensor_types).value_or(tensor_fp16)][Opcode::mma];
  } else if (const auto found = opcodes.find(base); found != opcodes.end()) {
    if (const auto operand = first_present(mnemonic, ptx_types))
      ++counts.instructions[*operand][found->second];
  }
}

void count_sass_instruction(Mnemonic mnemonic, bool predicated, std::string_view operands,
                            StaticCounts& counts) {
  const std::string_view base = mnemonic.base();
  if (base == "BRA" || base.starts_with("BRX") || base == "JMP" || base.starts_with("JMX") ||
      (predicated && (base == "EXIT" || base == "RET"))) {
    ++counts.branches;
  }
  // A relative call stays within the kernel's own code.
  if (base == "CALL" && !mnemonic.has("REL")) ++counts.unfollowed_calls;

  const std::optional<Form> form = sass_form(base);
  if (!form || (form->operand == fp16x2 && only_moves_halves(mnemonic, operands))) return;
  // The assembler closes a group of wgmma with one that has no result.
  if (form->opcode == Opcode::mma && operands.starts_with("RZ")) return;
  std::optional<Operand> named;
  if (form->opcode == Opcode::mma) named = first_present(mnemonic, sass_tensor_types);
  if (form->opcode == Opcode::special || form->operand == fp16x2) named = first_present(mnemonic, sass_types);
  ++counts.instructions[named.value_or(form->operand)][form->opcode];
}

}  // namespace flopstat

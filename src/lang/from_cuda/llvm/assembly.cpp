// Our headers reach OpenCL C through inline assembly that starts with one of these words:
//   opencl EXPRESSION     atomic EXPRESSION     refuse CONSTRUCT     wait barrier|count|shuffle|...

#include <algorithm>

#include "lang/from_cuda/llvm/reader.hpp"

namespace kernwerk::lang::from_cuda {
namespace {

using Table = std::map<std::string_view, std::string_view>;

/// PTX's instructions, by their names without ".approx", ".ftz" and ".full".
const Table& ptx_expressions() {
  static const auto& table = *new Table{{"cos.f32", "cos($0)"},
                                        {"sin.f32", "sin($0)"},
                                        {"tanh.f32", "tanh($0)"},
                                        {"ex2.f32", "exp2($0)"},
                                        {"lg2.f32", "log2($0)"},
                                        {"rcp.f32", "1 / $0"},
                                        {"rsqrt.f32", "rsqrt($0)"},
                                        {"sqrt.f32", "sqrt($0)"},
                                        {"div.f32", "$0 / $1"},
                                        {"fma.rn.f32", "fma($0, $1, $2)"},
                                        {"fma.rn.f64", "fma($0, $1, $2)"},
                                        {"mov.u32", "$0"},
                                        {"mov.s32", "$0"},
                                        {"mov.u64", "$0"},
                                        {"mov.f32", "$0"},
                                        {"add.u32", "$0 + $1"},
                                        {"add.s32", "$0 + $1"},
                                        {"mul.lo.u32", "$0 * $1"},
                                        {"mul.lo.s32", "$0 * $1"},
                                        {"mul.hi.u32", "mul_hi($0, $1)"},
                                        {"cvt.f32.f16", "kw_from_half($0)"},
                                        {"cvt.rn.f16.f32", "kw_float_to_half_rte($0)"},
                                        {"cvt.rz.f16.f32", "kw_float_to_half_rtz($0)"},
                                        {"cvt.rp.f16.f32", "kw_float_to_half_rtp($0)"},
                                        {"cvt.rm.f16.f32", "kw_float_to_half_rtn($0)"},
                                        {"cvt.rn.f16.f64", "kw_float_to_half_rte(kw_round_to_odd($0))"},
                                        {"cvt.rz.f16.f64", "kw_float_to_half_rtz(kw_round_to_odd($0))"},
                                        {"cvt.rp.f16.f64", "kw_float_to_half_rtp(kw_round_to_odd($0))"},
                                        {"cvt.rm.f16.f64", "kw_float_to_half_rtn(kw_round_to_odd($0))"}};
  return table;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (std::size_t at = 0; (at = text.find_first_not_of(separators, at)) != npos;)
    at += parts.emplace_back(text.substr(at, text.find_first_of(separators, at) - at)).size();
  return parts;
}

/// What each $N holds on the way in. An output has a value only if an input is tied to it.
Value numbered_operands(std::string_view constraints, std::size_t outputs, const Value& arguments) {
  Value operands(outputs);
  operands.insert(operands.end(), arguments.begin(), arguments.end());
  const auto each = split(constraints, ",");
  for (std::size_t i = outputs; i < operands.size(); ++i) {
    if (const std::uint64_t tie = number_after(each.at(i), "", outputs); tie < outputs)
      operands[tie] = operands[i];
  }
  return operands;
}

Value read_ptx(Builder& out, std::string_view code, const std::vector<LlvmType::Scalar>& results,
               Value operands) {
  for (const std::string_view statement : split(code, ";{}\n")) {
    const auto words = split(statement, " ,\t");
    if (words.empty()) continue;
    std::string name;
    for (const std::string_view part : split(words[0], ".")) {
      if (!is_one_of(part, "approx ftz full")) name.append(name.empty() ? "" : ".").append(part);
    }
    const auto refuse_instruction = [&] {
      const bool is_tensor = name.find("mma") != npos || name.find("matrix") != npos;
      refuse(out.where, fmt::format("{}the inline PTX instruction '{}'{}", is_tensor ? "tensor cores (" : "",
                                    words[0], is_tensor ? ")" : ""));
    };
    if (name == "bar.sync" && words.size() == 2 && words[1] == "0") {
      out.emit(Op::barrier, {});
    } else if (name.starts_with("membar.")) {
      out.emit(Op::compute, {}, "kw_fence()");
    } else {
      const std::uint64_t target = words.size() > 2 ? number_after(words[1], "$", SIZE_MAX) : SIZE_MAX;
      if (!ptx_expressions().contains(name) || target >= results.size()) refuse_instruction();
      const ValueType type = results[target].type;
      Value sources;
      for (std::size_t i = 2; i < words.size(); ++i) {
        const std::string_view word = words[i];
        if (word[0] == '$') {
          sources.push_back(operands.at(number_after(word, "$", SIZE_MAX)));
        } else if (word[0] == '%') {
          sources.push_back(special_register(out, word.substr(1)));
        } else if (!type.is_real() && word == std::to_string(number_after(word, "", 0))) {
          sources.push_back(constant(type, number_after(word, "", 0)));
        } else {
          refuse_instruction();
        }
      }
      operands[target] = out.compute(type, std::string{ptx_expressions().at(name)}, std::move(sources));
    }
  }
  operands.resize(results.size());
  return operands;
}

}  // namespace

Operand special_register(Builder& out, std::string_view name) {
  static const auto& registers = *new Table{{"tid", "get_local_id"},
                                            {"ntid", "get_local_size"},
                                            {"ctaid", "get_group_id"},
                                            {"nctaid", "get_num_groups"},
                                            {"laneid", "kw_lane()"},
                                            {"lanemask_eq", "1u << kw_lane()"},
                                            {"lanemask_lt", "(1u << kw_lane()) - 1"},
                                            {"lanemask_le", "(2u << kw_lane()) - 1"},
                                            {"lanemask_gt", "-2u << kw_lane()"},
                                            {"lanemask_ge", "-1u << kw_lane()"}};
  const std::string_view stem = name.substr(0, name.find('.'));
  const auto found = registers.find(stem);
  if (found == registers.end()) refuse(out.where, fmt::format("the register %{}", name));
  std::string text{found->second};
  if (stem != name) text += fmt::format("({})", name.back() - 'x');
  return out.emit(stem == "tid" || stem == name ? Op::compute_per_thread : Op::compute, integer_type(32), {},
                  text);
}

Value read_assembly(Builder& out, std::string_view code, std::string_view constraints,
                    const std::vector<LlvmType::Scalar>& results, const Value& arguments) {
  static const auto& waits = *new std::map<std::string_view, Op>{
      {"barrier", Op::barrier}, {"count", Op::count},       {"shuffle", Op::shuffle},
      {"match", Op::match},     {"syncwarp", Op::syncwarp}, {"converge", Op::converge}};
  const std::string_view word = code.substr(0, code.find(' '));
  if (!is_one_of(word, "opencl atomic refuse wait"))
    return read_ptx(out, code, results, numbered_operands(constraints, results.size(), arguments));
  std::string text{code.substr(word.size() + 1)};
  if (word == "refuse") refuse(out.where, text);
  const Op op = word == "wait" ? waits.at(text) : word == "atomic" ? Op::atomic : Op::compute;
  if (results.empty()) return out.emit(op, arguments, text), Value{};
  // The result was number 0.
  for (std::size_t at = 0; (at = text.find('$', at)) != npos;) --text.at(++at);
  return {out.emit(op, results[0].type, arguments, text)};
}

}  // namespace kernwerk::lang::from_cuda

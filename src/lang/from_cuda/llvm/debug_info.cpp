#include "lang/from_cuda/llvm/debug_info.hpp"

#include <algorithm>

namespace kernwerk::lang::from_cuda {
namespace {

int as_int(std::string_view digits) { return static_cast<int>(number_after(digits, "", 0)); }

}  // namespace

std::string_view DebugInfo::node_of(std::string_view line) {
  constexpr std::string_view key = " !dbg ";
  const std::size_t at = line.rfind(key);
  return at == npos ? "" : Cursor{line.substr(at + key.size())}.next();
}

std::string_view DebugInfo::text(std::string_view node) const {
  const auto found = module_.metadata.find(node);
  return found == module_.metadata.end() ? "" : found->second;
}

std::string_view DebugInfo::field(std::string_view node, std::string_view key) const {
  Cursor cursor{text(node)};
  for (std::string_view token; !(token = cursor.next()).empty();) {
    if (token == key && cursor.accept(":")) return cursor.next();
  }
  return "";
}

std::vector<std::string_view> DebugInfo::list(std::string_view node) const {
  std::vector<std::string_view> members;
  Cursor cursor{text(node)};
  for (std::string_view token; !(token = cursor.next()).empty();) {
    if (token.size() > 1) members.push_back(token);
  }
  return members;
}

Location DebugInfo::location(std::string_view node, Location otherwise) {
  for (; !node.empty(); node = field(node, "inlinedAt")) {
    const int line = as_int(field(node, "line"));
    const std::string_view own_file = field(node, "file");
    std::string file =
        unquote(field(own_file.empty() ? field(field(node, "scope"), "file") : own_file, "filename"));
    if (line == 0 || file.starts_with(own_headers)) continue;
    return {&*files_.insert(std::move(file)).first, line, std::max(as_int(field(node, "column")), 1)};
  }
  return otherwise;
}

std::string DebugInfo::name(std::string_view node) const {
  std::string name = unquote(field(node, "name"));
  for (node = field(node, "scope"); !text(node).empty(); node = field(node, "scope")) {
    if (const std::string_view outer = field(node, "name"); !outer.empty())
      name.insert(0, unquote(outer) + "::");
  }
  return name;
}

std::string_view DebugInfo::plain(std::string_view type, bool* is_const) const {
  for (std::string_view tag;
       is_one_of(tag = field(type, "tag"),
       "DW_TAG_typedef DW_TAG_const_type DW_TAG_volatile_type DW_TAG_restrict_type DW_TAG_member "
       "DW_TAG_inheritance DW_TAG_enumeration_type");) {
    if (is_const && tag == "DW_TAG_const_type") *is_const = true;
    if (field(type, "baseType").empty()) break;
    type = field(type, "baseType");
  }
  return type;
}

bool DebugInfo::is_pointer(std::string_view plain_type) const {
  return is_one_of(field(plain_type, "tag"),
                   "DW_TAG_pointer_type DW_TAG_reference_type DW_TAG_rvalue_reference_type");
}

bool DebugInfo::has_pointer(std::string_view type) const {
  if (text(type).find("DIFlagStaticMember") != npos) return false;
  type = plain(type);
  if (field(type, "tag") == "DW_TAG_array_type") return has_pointer(field(type, "baseType"));
  return is_pointer(type) ||
         std::ranges::any_of(list(field(type, "elements")), [&](auto member) { return has_pointer(member); });
}

std::string DebugInfo::spelling(std::string_view type) const {
  if (text(type).empty()) return "void";
  if (!field(type, "name").empty()) return unquote(field(type, "name"));
  const std::string_view tag = field(type, "tag"), base = field(type, "baseType");
  if (base.empty()) return "struct";
  if (tag == "DW_TAG_const_type" && !is_pointer(plain(base))) return "const " + spelling(base);
  return spelling(base) + (tag == "DW_TAG_array_type" ? "[]" : is_pointer(type) ? "*" : "");
}

void DebugInfo::describe_element(std::string_view type, Declaration& declaration) const {
  type = plain(type, &declaration.is_const);
  if (field(type, "tag") == "DW_TAG_array_type" && text(type).find("DIFlagVector") == npos)
    return describe_element(field(type, "baseType"), declaration);
  declaration.element = unquote(field(type, "name"));
  declaration.element_bytes = number_after(field(type, "size"), "", 0) / 8;
}

std::vector<std::string_view> DebugInfo::parameter_types(std::string_view function) const {
  std::vector<std::string_view> types = list(field(field(function, "type"), "types"));
  if (!types.empty()) types.erase(types.begin());  // The result's.
  return types;
}

std::vector<Declaration> DebugInfo::parameters(std::string_view function) const {
  std::vector<Declaration> parameters;
  for (const std::string_view type : parameter_types(function)) {
    Declaration& parameter = parameters.emplace_back();
    parameter.type = spelling(type);
    parameter.is_pointer = is_pointer(plain(type));
    describe_element(parameter.is_pointer ? field(plain(type), "baseType") : type, parameter);
  }
  for (const std::string_view local : list(field(function, "retainedNodes"))) {
    const std::uint64_t position = number_after(field(local, "arg"), "", 0);
    if (position > 0 && position <= parameters.size())
      parameters[position - 1].name = unquote(field(local, "name"));
  }
  return parameters;
}

Declaration DebugInfo::variable(std::string_view node) const {
  if (const std::string_view inner = field(node, "var"); !inner.empty()) node = inner;
  const bool is_in_namespace = text(field(node, "scope")).find("!DINamespace") != npos;
  Declaration declaration{.name = is_in_namespace ? name(node) : unquote(field(node, "name")),
                          .type = spelling(field(node, "type"))};
  describe_element(field(node, "type"), declaration);
  return declaration;
}

bool DebugInfo::holds_pointer(std::string_view function, std::size_t parameter) const {
  const std::string_view type = parameter_types(function).at(parameter);
  return !is_pointer(plain(type)) && has_pointer(type);
}

}  // namespace kernwerk::lang::from_cuda

#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "support/fail.hpp"

namespace kernwerk::command {

/// The entries that the user has named, each once; all of them if there are no names.
template <class T>
std::vector<T> named(const std::map<std::string, T>& table, const std::vector<std::string>& names) {
  std::vector<T> chosen;
  std::string known;
  for (const auto& [name, entry] : table) {
    if (names.empty() || std::ranges::count(names, name) != 0) chosen.push_back(entry);
    known += (known.empty() ? "" : ", ") + name;
  }
  for (const std::string& name : names) {
    if (!table.contains(name)) fail(ErrorKind::not_found, "'{}' is not one of: {}", name, known);
  }
  return chosen;
}

}  // namespace kernwerk::command

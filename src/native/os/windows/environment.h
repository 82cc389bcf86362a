#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace contained {

// A root's environment, in the order that CreateProcessW wants, with one variable for each name whatever its case.
class Environment {
 public:
  // Takes NAME=value pairs. A `marker` replaces any pair of its name, and what Windows programs cannot do without is
  // filled in from our own environment.
  Environment(const std::vector<std::string>& pairs, const std::string& marker);

  // Empty if it is not set.
  std::wstring_view get(std::wstring_view name) const;

  std::wstring block() const;

 private:
  std::vector<std::wstring> pairs_;
};

// Splits NUL-terminated pairs, up to the empty one that ends them.
std::vector<std::string> split_environment_block(const wchar_t* block);

std::vector<std::string> own_environment();

// Empty if it is not set.
std::wstring own_variable(const wchar_t* name);

}  // namespace contained

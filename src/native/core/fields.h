#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace contained {

// Splits strings that each have this `end`. The last one may lack it.
inline std::vector<std::string> split_fields(std::string_view bytes, char end = '\0') {
  std::vector<std::string> fields;
  while (!bytes.empty()) {
    const std::string_view field = bytes.substr(0, bytes.find(end));
    fields.emplace_back(field);
    bytes.remove_prefix(std::min(field.size() + 1, bytes.size()));
  }
  return fields;
}

// The null-terminated array that exec takes. It points into `strings`.
inline std::vector<char*> to_pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

inline bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

inline bool ends_with(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

inline std::string_view base_name(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

// The value of a variable among NAME=value pairs, or an empty one. It points into `environment`.
inline std::string_view variable_in(const std::vector<std::string>& environment, std::string_view name) {
  for (const std::string_view pair : environment) {
    if (starts_with(pair, name) && pair.substr(name.size(), 1) == "=") return pair.substr(name.size() + 1);
  }
  return {};
}

// FNV-1a. Markers and labels store these, and std::hash differs between builds.
inline uint64_t digest(std::string_view bytes) {
  uint64_t state = 0xcbf29ce484222325;
  for (const char byte : bytes) state = (state ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return state;
}

}  // namespace contained

#pragma once

#include <charconv>
#include <climits>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

namespace contained {

// Nothing unless all of the text is a decimal integer that fits.
template <typename Integer>
std::optional<Integer> parse_number(std::string_view text) {
  Integer value{};
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);  // NOLINT(bugprone-suspicious-stringview-data-usage)
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

// The milliseconds in 0, or in a whole number with ms, s, m or h.
inline std::optional<int> parse_duration(std::string_view text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  const std::string_view unit = text == "0" ? "ms" : text.substr(digits.size());
  for (const auto& [name, factor] : {std::pair{"ms", 1}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}}) {
    const int64_t total = int64_t{parse_number<int>(digits).value_or(-1)} * factor;
    if (unit == name && total >= 0 && total <= INT_MAX) return static_cast<int>(total);
  }
  return std::nullopt;
}

// The bytes in a whole number, which may have K, M, G or T. It must be 0, or from 1M to 1024T.
inline std::optional<uint64_t> parse_size(std::string_view text) {
  constexpr uint64_t kLeastBytes = uint64_t{1} << 20;
  constexpr uint64_t kMostBytes = uint64_t{1} << 50;
  const size_t unit = text.empty() ? std::string_view::npos : std::string_view("KkMmGgTt").find(text.back());
  const size_t shift = unit == std::string_view::npos ? 0 : 10 * ((unit / 2) + 1);
  if (shift > 0) text.remove_suffix(1);
  const auto count = parse_number<uint64_t>(text);
  if (!count || *count > kMostBytes >> shift || (*count > 0 && *count << shift < kLeastBytes)) return std::nullopt;
  return *count << shift;
}

}  // namespace contained

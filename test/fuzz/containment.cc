// The wrapper's command line: the command comes through whole, and a refusal is safe to print.
#include "core/containment.h"

#include <algorithm>
#include <cstdint>
#include <stdexcept>

#include "core/fields.h"
#include "require.h"

using namespace contained;

namespace {

bool has_control_character(std::string_view text) {
  unsigned char previous = 0;
  for (const unsigned char byte : text) {
    if (byte < 0x20 || byte == 0x7f || (previous == 0xc2 && byte >= 0x80 && byte < 0xa0)) return true;
    previous = byte;
  }
  return false;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  REQUIRE(!has_control_character(printable(bytes)));

  const std::vector<std::string> words = split_fields(bytes);
  try {
    const WrapperArguments arguments = parse_wrapper_arguments(words, false);
    const auto& command = arguments.command;
    REQUIRE(!command.empty() && std::equal(command.rbegin(), command.rend(), words.rbegin()));
    const auto own_end = words.end() - static_cast<std::ptrdiff_t>(command.size());
    REQUIRE(std::all_of(words.begin(), own_end, [](const std::string& word) { return starts_with(word, "--"); }));
    REQUIRE(std::find(words.begin(), own_end, "--") >= own_end - (own_end != words.begin() ? 1 : 0));
    REQUIRE(arguments.containment.stdin_grace_ms >= 0 && arguments.containment.term_grace_ms >= 0);
    REQUIRE(arguments.sleep.idle_timeout_ms >= 0);
    REQUIRE(!(arguments.containment.pid_namespace && arguments.containment.daemons.mode != Daemons::kKill));
  } catch (const std::invalid_argument& error) {
    REQUIRE(!has_control_character(error.what()));
  }
  return 0;
}

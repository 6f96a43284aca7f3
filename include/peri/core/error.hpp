#pragma once
#include <format>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

namespace peri {

/// A job failed. The message is one line: what is wrong, the value, and the way out.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A job was asked for wrongly, whatever the files hold.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// One field of an options struct is wrong. The tools print the field as its flag.
class OptionError : public UsageError {
 public:
  OptionError(const std::string& field, const std::string& problem)
      : UsageError(field + " " + problem), field_(field) {}
  template <class Value>
  OptionError(const std::string& field, const std::string& problem, const Value& value)
      : OptionError(field, std::format("{} (got {})", problem, value)) {}

  const std::string& field() const { return field_; }

 private:
  std::string field_;
};

/// Any exception as the one line that a tool prints, with an OptionError's field as its flag.
std::string describe(const std::exception& error);

/// Throws OptionError unless low <= value <= high, and so for NaN too.
template <class T>
void check_range(const char* field, T value, std::type_identity_t<T> low,
                 std::type_identity_t<T> high) {
  if (!(value >= low && value <= high))
    throw OptionError(field, std::format("must be between {} and {}", low, high), value);
}

/// Runs `work`, and puts "subject: " before the message of an Error that it throws.
template <class Work>
auto about(const std::string& subject, Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    throw Error(subject + ": " + error.what());
  }
}

}  // namespace peri

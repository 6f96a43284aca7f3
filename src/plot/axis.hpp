#pragma once
#include <string>
#include <vector>

namespace peri {

/// A range of values with labelled ticks.
class Axis {
 public:
  struct Tick {
    double value;
    std::string label;
  };

  /// Holds those of `values` that it can show, and ends on round numbers. It has at most about
  /// `steps` steps between ticks.
  Axis(const std::vector<double>& values, bool logarithmic, int steps);
  /// The names stand at 0, 1, and so on.
  explicit Axis(const std::vector<std::string>& names);

  /// 0 at one end and 1 at the other. Not finite for a value that it cannot show.
  double share(double value) const;
  const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  /// At 1, 2 and 5 times the powers of ten. The arguments are logarithms.
  void add_ticks_within_decades(double least, double most);

  bool logarithmic_ = false;
  double low_ = 0;  ///< Both ends are logarithms, if the axis is.
  double high_ = 1;
  std::vector<Tick> ticks_;
};

}  // namespace peri

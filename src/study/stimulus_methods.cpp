#include "peri/recon/reconstruct.hpp"
#include "peri/sampling/interpolate.hpp"
#include "peri/study/stimuli.hpp"

namespace peri {

RebuildMethod RebuildMethod::parse(const std::string& text) {
  const auto split = [](const std::string& whole, char sign) {
    const std::size_t place = whole.find(sign);
    if (place == std::string::npos || std::filesystem::exists(whole)) return std::vector{whole};
    return std::vector{whole.substr(0, place), whole.substr(place + 1)};
  };
  const std::vector<std::string> parts = split(text, '=');
  const std::filesystem::path path = parts.back();
  RebuildMethod method{parts.size() > 1 ? parts[0] : path.stem().string()};
  if (path == "linear" || path == "blur") {
    method.baseline = path;
  } else {
    for (const std::string& name : split(path, '+'))
      method.models.push_back(find_model(name, "method"));
  }
  return method;
}

StimulusVersion RebuildMethod::version(const Sampler& sampler, const Device& device) const {
  std::vector<Generator> generators;
  generators.reserve(models.size());
  for (const auto& path : models) generators.emplace_back(Model::load(path), device);
  return {label, [generators, sampler, linear = baseline == "linear"](const Image& photo) {
            const Mask mask = sampler.mask(photo.size());
            if (generators.size() == 2)
              return Output{reconstruct(generators[0], generators[1], photo, mask, sampler)};
            if (generators.size() == 1)
              return Output{reconstruct(generators[0], photo, mask, sampler)};
            return Output{linear ? interpolate_linear(photo, mask)
                                 : interpolate_gaussian(photo, mask)};
          }};
}

}  // namespace peri

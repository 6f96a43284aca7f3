#pragma once
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "peri/core/table.hpp"
#include "peri/field/field.hpp"
#include "peri/jobs/runner.hpp"
#include "peri/metamer/mongrel.hpp"
#include "peri/study/comparison.hpp"
#include "peri/texture/texture.hpp"

namespace peri {

inline constexpr std::size_t kMaxTrialsInList = 1'000'000;

/// One photograph's part in an experiment.
struct StimulusSource {
  /// Of its images, such as "tower.png". Each lies in the folder of its version.
  std::string file;
  std::string image_class;

  std::string path(const std::string& version) const { return version + "/" + file; }
};

/// One way to show a photograph, such as blurred by a certain sigma.
struct StimulusVersion {
  std::string name;
  std::function<Output(const Image& reference)> make;
  /// In its place, for a clip. `state` passes from frame to frame.
  std::function<Output(const Image& reference, std::string& state, std::optional<Point> gaze)>
      make_frame;
};

/// The same trial in each of the arrangements that are to be balanced, such as left and right.
using Arrangements = std::vector<std::vector<Table::Cell>>;

/// What an experiment shows, and what it asks.
struct Experiment {
  static constexpr const char* kReference = "reference";  ///< The undistorted version's name.

  std::function<Image(const Image& photo)> reference;
  std::vector<StimulusVersion> versions;
  std::vector<std::string> columns;  ///< Of the trials. None is a name that PsychoPy reserves.
  std::function<std::vector<Arrangements>(const StimulusSource&)> trials;
};

/// Which of two patches is the original? (Surace et al., section 3.2)
struct DetectionOptions {
  std::vector<double> guide_percent;  ///< The levels of guided synthesis.
  std::vector<double> blur;           ///< Sigmas in pixels.
  std::vector<double> eccentricity = {8, 14, 20};
  int crop_size = 256;
  Viewing viewing;         ///< Patches are shown pixel for pixel, and the gaze is at the centre.
  TextureOptions texture;  ///< Its seed decides the crops too.
  void validate() const;   ///< Throws OptionError naming the first bad field.
};

/// From the centre of the screen to a point at this eccentricity, in the display's pixels.
double offset_px(const Viewing& viewing, double eccentricity_deg);

/// `vgg` is needed only for guided synthesis.
Experiment detection_experiment(const DetectionOptions& options, const std::optional<Vgg>& vgg);

/// Which of two methods' results is more like the original? (Their section 5.3)
Experiment preference_experiment(const std::vector<Contender>& methods, const Sampler& sampler);

/// Is the third image the first or the second? (Freeman and Simoncelli, 2011)
struct AbxOptions {
  std::vector<double> scaling;
  int seeds = 3;                  ///< Mongrels of each photograph at each scaling.
  int crop_size = 512;            ///< The photograph's central square is resized to this side.
  bool against_original = false;  ///< Pair each mongrel with the original, not with the others.
  MongrelOptions mongrel;         ///< Its seed is the first.
  void validate() const;
};

Experiment abx_experiment(const AbxOptions& options, const Device& device = {});

/// Which road user is in the clip, and how soon is it seen? The versions are steady mongrels.
struct ClipOptions {
  std::vector<double> scaling;
  MongrelOptions mongrel;
  void validate() const;
};

Experiment clips_experiment(const ClipOptions& options, const Device& device = {});

/// Finds the photographs of `jobs`, sends each version to its own folder in `jobs.output`, and
/// returns the sources of all shards.
std::vector<StimulusSource> plan_stimuli(const Experiment& experiment, ClassBy class_by,
                                         JobOptions& jobs);
/// The reference, with the other versions as the extras that `plan_stimuli` names. `frame` and
/// `gaze` are for clips.
Output make_stimuli(const Experiment& experiment, const Image& photo, const Progress& = {},
                    Frame* frame = nullptr, std::optional<Point> gaze = {});
/// Whether all of a source's images are in the folder, made in this way.
bool has_stimuli(const std::filesystem::path& folder, const Experiment& experiment,
                 const StimulusSource& source, const Json& provenance);

struct TrialListOptions {
  int repetitions = 1;
  std::uint64_t seed = 0;
  void validate() const;
};

/// One block for each repetition, which holds every trial once in a shuffled order. A trial's
/// arrangements take turns over blocks, sources and observers. The order of `sources` is ignored.
Table trial_list(const Experiment& experiment, std::vector<StimulusSource> sources,
                 const TrialListOptions& options, int observer = 0);

/// Each version beside its reference, for `peri score --pairs`.
Table stimulus_pairs(const Experiment& experiment, const std::vector<StimulusSource>& sources);

}  // namespace peri

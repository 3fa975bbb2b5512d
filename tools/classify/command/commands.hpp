#pragma once

#include <kernwerk/classify/files.hpp>

namespace kernwerk::classify {

/// What the command line says.
struct Flags {
  SceneFiles scene;
  LabelFiles labels;
  TrainOptions training;
  std::vector<std::string> priors;
  MapOptions map{.progress = true};
  ClusterOptions clustering;
  std::size_t passes = 10;
  std::string device;
  std::string model;
  std::string saved_model;
  std::string output;
  bool json = false;
};

void run_train(Flags flags);
void run_predict(const Flags& flags);
void run_cluster(const Flags& flags);

// Steps that the commands share.

void say(const std::vector<std::string>& notices);
Context open_context(const Flags& flags);
void require_ending(const std::string& path, const std::vector<std::string>& endings);
void protect_inputs(const Flags& flags, const std::string& output);

/// A table may stand in the place of the images.
void find_labels(Flags& flags);

Samples samples_of(const Flags& flags, const Model* model = nullptr);
std::vector<double> priors_of(const std::vector<std::string>& words, const Samples& samples);

}  // namespace kernwerk::classify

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
  std::string holdout = "polygons";
  std::size_t folds = 0;
  std::string device;
  std::string model;
  std::string assessed_map;
  std::string saved_model;
  std::string output;
  bool json = false;
};

void run_train(Flags flags);
void run_predict(const Flags& flags);
void run_assess(Flags flags);
void run_cluster(const Flags& flags);

}  // namespace kernwerk::classify

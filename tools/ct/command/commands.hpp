#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace kernwerk::ct {

/// The command line as it was typed. An empty text is a flag that was not given.
struct Flags {
  std::string volume, output, device;
  std::size_t series = 0;
  std::string rescale, geometry, slices;
  bool fill_gaps = false, json = false;

  std::string view = "ap", angles, isocentre, pixels, matrix;

  std::string sad, sid, detector, poses;
  std::string method = "exact", mu_water = "0.022", air = "-800", step, window;

  std::string mode, threshold, preset, transfer, lighting = "shadows", clip, background;
  std::string perspective, zoom = "1";
  std::size_t turntable = 0;
  bool draft = false;
};

void run_info(const Flags& flags);
void run_phantom(const Flags& flags);
void run_render(const Flags& flags);
void run_view(const Flags& flags);
void run_drr(const Flags& flags);

}  // namespace kernwerk::ct

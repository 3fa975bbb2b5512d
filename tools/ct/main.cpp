#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include <kernwerk/ct/files.hpp>

namespace kernwerk::ct {
namespace {

struct Flags {
  std::string device;
  std::string volume;
  std::string picture;
  std::string mode = "lit";
  std::array<std::size_t, 2> pixels{};
  float threshold = SurfaceOptions{}.threshold;
  std::string phantom = "phantom.nii.gz";
};

Queue open_queue(const std::string& id) {
  return Queue{Context{id.empty() ? default_device() : find_device(id)}};
}

void render(const Flags& flags) {
  const Queue queue = open_queue(flags.device);
  std::vector<std::string> notices;
  const Volume volume = read_nifti(flags.volume, notices);
  if (const auto [least, most] = std::ranges::minmax(volume.voxels);
      flags.threshold > most || flags.threshold <= least) {
    notices.push_back(fmt::format("its values run from {} to {}, so it has no surface at --threshold {}",
                                  least, most, flags.threshold));
  }
  for (const std::string& notice : notices) fmt::print(stderr, "kernwerk ct: {}: {}\n", flags.volume, notice);

  const Picture picture = render_surface(queue, volume,
                                         {.shading = flags.mode == "lit" ? Shading::lit : Shading::normals,
                                          .threshold = flags.threshold,
                                          .width = flags.pixels[0],
                                          .height = flags.pixels[1]});
  write_png(flags.picture, picture);
  fmt::print("wrote {}: {}x{} pixels, rendered on {}\n", flags.picture, picture.width, picture.height,
             queue.context().device().id());
}

void phantom(const Flags& flags) {
  const Volume volume = make_phantom(open_queue(flags.device));
  write_nifti(flags.phantom, volume);
  const auto [i, j, k] = volume.grid.size;
  fmt::print("wrote {}: {}x{}x{} voxels\n", flags.phantom, i, j, k);
}

/// Also keeps a slip of the hand from replacing a scan with a picture.
CLI::Validator ends_in(const std::vector<std::string>& endings) {
  const auto check = [endings](const std::string& name) {
    const auto fits = [&](const std::string& ending) { return CLI::ignore_case(name).ends_with(ending); };
    return std::ranges::any_of(endings, fits) ? "" : name + " does not end in " + endings.front();
  };
  return {check, ""};
}

int dispatch(int argc, char** argv) {
  Flags flags;
  CLI::App app{"Pictures of CT scans.", "kernwerk ct"};
  app.set_version_flag("--version", "kernwerk ct " KERNWERK_VERSION);
  app.require_subcommand(1);

  CLI::App& rendering = *app.add_subcommand("render", "Show the bone surface from the front");
  rendering.add_option("volume", flags.volume, "A .nii or .nii.gz file")->required();
  rendering.add_option("-o,--output", flags.picture, "The picture to write")
      ->type_name("FILE.png")
      ->required()
      ->check(ends_in({".png"}));
  rendering.add_option("--mode", flags.mode, "Colour-coded normals, or lit")
      ->check(CLI::IsMember({"normals", "lit"}))
      ->capture_default_str();
  rendering.add_option("--threshold", flags.threshold, "Where the surface lies")
      ->type_name("HU")
      ->capture_default_str();
  rendering.add_option("--pixels", flags.pixels, "The picture's size; by default 800 on its longer side")
      ->type_name("WxH")
      ->delimiter('x')
      ->check(CLI::Range(std::size_t{1}, max_picture_side).description(""));
  rendering.callback([&] { render(flags); });

  CLI::App& generating = *app.add_subcommand("phantom", "Write a synthetic scan of a chest");
  generating.add_option("-o,--output", flags.phantom, "The volume to write")
      ->type_name("FILE.nii[.gz]")
      ->check(ends_in({".nii", ".nii.gz"}))
      ->capture_default_str();
  generating.callback([&] { phantom(flags); });

  for (CLI::App* command : {&rendering, &generating}) {
    command->add_option("--device", flags.device, "An id from 'kernwerk devices'")->type_name("ID");
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return 0;
}

}  // namespace
}  // namespace kernwerk::ct

int main(int argc, char** argv) try {
  return kernwerk::ct::dispatch(argc, argv);
} catch (const std::exception& error) {
  const bool no_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  fmt::print(stderr, "kernwerk ct: {}\n", no_memory ? "out of host memory" : error.what());
  return 1;
}

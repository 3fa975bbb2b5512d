#include <CLI/CLI.hpp>
#include <algorithm>

#include "command/inputs.hpp"
#include "common/command.hpp"
#include "selftest/checks.hpp"

namespace kernwerk::ct {
namespace {

constexpr std::size_t max_turntable = 100'000;

CLI::Option* add_text(CLI::App& command, const std::string& names, const std::string& form, std::string& text,
                      const std::string& help) {
  const auto not_empty = [](const std::string& value) { return value.empty() ? "it is empty" : ""; };
  return command.add_option(names, text, help)->type_name(form)->capture_default_str()->check(not_empty);
}

/// In any letter case, with hyphen or underscore.
CLI::Option* add_choice(CLI::App& command, const std::string& name, std::string& text,
                        const std::vector<std::string>& choices, const std::string& help) {
  const auto fold = [](std::string word) {
    std::erase_if(word, [](char c) { return c == '-' || c == '_'; });
    return CLI::ignore_case(word);
  };
  return add_text(command, name, "", text, help)->transform(CLI::IsMember(choices, fold));
}

/// The ending also keeps a slip of the hand from replacing a scan with a picture.
CLI::Option* add_output(CLI::App& command, Flags& flags, const std::vector<std::string>& endings,
                        const std::string& help) {
  const std::string list = CLI::detail::join(endings, "|");
  return add_text(command, "-o,--output", "FILE" + list, flags.output, help)
      ->check([=](const std::string& name) {
        const auto fits = [&](const std::string& ending) { return has_ending(name, ending); };
        return std::ranges::any_of(endings, fits) ? "" : name + " does not end in " + list;
      });
}

void add_volume(CLI::App& command, Flags& flags) {
  add_text(command, "volume", "VOLUME", flags.volume,
           "A DICOM folder or DICOMDIR, or a DICOM, NIfTI, NRRD or MetaImage file")
      ->required();
  command.add_option("--series", flags.series, "Which of several DICOM series; without it, they are listed")
      ->type_name("N")
      ->check(CLI::Range(std::size_t{1}, std::size_t{1} << 40).description(""));
  add_text(command, "--rescale", "SLOPE,INTERCEPT", flags.rescale,
           "For values that are not HU: HU = SLOPE * value + INTERCEPT");
  add_choice(command, "--geometry", flags.geometry, {"sform", "qform", "pixdim", "matrix", "spacing"},
             "What to believe if a NIfTI or MetaImage header contradicts itself");
  command.add_flag("--fill-gaps", flags.fill_gaps, "Interpolate across a wide gap between DICOM slices");
  add_choice(command, "--slices", flags.slices, {"odd", "even", "all"},
             "Which to read if a DICOM series alternates between two scans");
}

void add_device(CLI::App& command, Flags& flags, const std::string& more = "") {
  add_text(command, "--device", "ID", flags.device, "An id from 'kernwerk devices'" + more);
}

void add_camera(CLI::App& command, Flags& flags, const std::string& usual_pixels) {
  add_text(command, "--view", "NAME", flags.view,
           "Where the source is: ap (front), pa (back), left, right, top, bottom");
  add_text(command, "--angles", "PRIMARY[,SECONDARY[,ROLL]]", flags.angles,
           "Degrees: from ap, the source goes to the patient's left, then to the head, and the image turns "
           "anticlockwise");
  add_text(command, "--isocentre,--isocenter", "X,Y,Z", flags.isocentre,
           "The point in the image's middle, in LPS mm; by default the volume's centre");
  add_text(command, "--pixels", "WxH", flags.pixels, "The image's size; by default " + usual_pixels);
}

CLI::Option* add_matrix(CLI::App& command, Flags& flags) {
  return add_text(command, "--matrix", "FILE", flags.matrix,
                  "A 3x4 projection matrix: the .json beside a radiograph, or 12 numbers")
      ->excludes("--view", "--angles", "--isocentre");
}

void add_look(CLI::App& command, Flags& flags) {
  add_choice(command, "--mode", flags.mode, {"normals", "lit", "volume", "mip"},
             "By default lit, unless a flag below belongs to another");
  add_text(command, "--threshold", "HU", flags.threshold,
           "Where the surface of normals and lit lies; by default 140");
  add_choice(command, "--preset", flags.preset, {"bone", "soft-tissue", "lung", "heart"},
             "The tissue that volume shows; by default bone");
  add_text(command, "--transfer", "FILE", flags.transfer,
           "Or a transfer function, as CSV or JSON: hu, opacity, red, green, blue")
      ->excludes("--preset");
  add_text(command, "--window", "LOW,HIGH", flags.window,
           "The HU that mip shows as black and white; by default -100,1200");
  add_choice(command, "--lighting", flags.lighting, {"flat", "gradient", "shadows"},
             "Shadows come with ambient occlusion");
  add_text(command, "--clip", "X0,X1,Y0,Y1,Z0,Z1", flags.clip,
           "Show only this box, in LPS mm; inf leaves a side open");
  add_text(command, "--background", "COLOUR", flags.background, "white, black or #RRGGBB");
  add_text(command, "--perspective", "DEGREES", flags.perspective,
           "The angle of view, such as 30; by default rays are parallel");
  add_text(command, "--zoom", "FACTOR", flags.zoom, "At 1, the picture holds the whole volume");
  command.add_flag("--draft", flags.draft, "One ray a pixel instead of four");
}

void add_drr(CLI::App& command, Flags& flags) {
  add_output(command, flags, {".npy", ".nrrd", ".png"},
             "The floats, or a 16-bit picture; the matrices go into FILE.json")
      ->required();
  add_camera(command, flags, "512 on its longer side");
  add_text(command, "--sad", "MM", flags.sad,
           "From the source to the isocentre; by default 1000, or more for a large volume");
  add_text(command, "--sid", "MM", flags.sid, "From the source to the detector; by default 1.5 times that");
  add_text(command, "--detector", "WxH", flags.detector, "In mm; by default it holds the whole volume");
  add_matrix(command, flags)->excludes("--sad", "--sid", "--detector");
  add_text(command, "--poses", "FILE", flags.poses,
           "A batch, as CSV or JSON: view, primary, secondary, roll, x, y, z, sad, sid; or matrices")
      ->excludes("--matrix");
  add_choice(command, "--method", flags.method, {"exact", "trilinear"},
             "Box voxels, or samples of a smooth volume");
  add_text(command, "--step", "VOXELS", flags.step, "Between trilinear samples; by default 0.5");
  add_text(command, "--mu-water", "PER_MM", flags.mu_water, "The attenuation is mu-water (1 + HU / 1000)");
  add_text(command, "--air", "HU", flags.air, "Up to this value, nothing attenuates");
  add_text(command, "--window", "LOW,HIGH", flags.window,
           "The integrals that a PNG shows as black and white; by default it looks like a film");
  add_device(command, flags, ", several with commas, or 'all'");
}

int dispatch(int argc, char** argv) {
  Flags flags;
  CLI::App app{"Pictures and radiographs of CT scans.", "kernwerk ct"};
  app.set_version_flag("--version", "kernwerk ct " KERNWERK_VERSION);
  app.require_subcommand(1);
  const auto add = [&](const char* name, const char* help, void (*run)(const Flags&)) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&flags, run] {
      if (run == run_drr || tools::leads()) run(flags);
    });
  };

  CLI::App& info = add("info", "Print a volume's geometry and range", run_info);
  add_volume(info, flags);
  info.add_flag("--json", flags.json, "As JSON");

  CLI::App& render =
      add("render", "Write a picture: a surface, translucent tissue or the maximum", run_render);
  add_volume(render, flags);
  add_output(render, flags, {".png"}, "The picture to write")->required();
  add_camera(render, flags, "800 on its longer side");
  add_look(render, flags);
  render.add_option("--turntable", flags.turntable, "Pictures from all around, as FILE_000.png and so on")
      ->type_name("COUNT")
      ->check(CLI::Range(std::size_t{1}, max_turntable).description(""));
  add_matrix(render, flags)->excludes("--turntable", "--perspective", "--zoom");
  add_device(render, flags);

  CLI::App& view = add("view", "Turn and zoom a volume in a window", run_view);
  add_volume(view, flags);
  add_output(view, flags, {".png"}, "Where the key s saves the picture; by default view_001.png and so on");
  add_camera(view, flags, "900x900");
  add_look(view, flags);
  add_device(view, flags);

  CLI::App& drr = add("drr", "Write radiographs: line integrals of attenuation", run_drr);
  add_volume(drr, flags);
  add_drr(drr, flags);

  CLI::App& phantom = add("phantom", "Write a synthetic scan of a chest", run_phantom);
  add_output(phantom, flags, {".nii", ".nii.gz"}, "By default phantom.nii.gz");
  add_device(phantom, flags);

  tools::agree_on_commands(app, {{"drr", {"volume", "--poses", "--matrix"}}});
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (std::fflush(stdout) != 0) throw Error{ErrorKind::io, "cannot write to stdout"};
  return 0;
}

}  // namespace
}  // namespace kernwerk::ct

int main(int argc, char** argv) {
  if (kernwerk::selftest::is_worker(argc, argv))
    return kernwerk::selftest::serve(kernwerk::ct::checks(), argc, argv);
  return kernwerk::tools::run_rank("kernwerk ct", [&] { return kernwerk::ct::dispatch(argc, argv); });
}

#include "scenes.hpp"

namespace kernwerk::ct {
namespace {

constexpr Rgba black{0, 0, 0, 255}, facing_front{128, 128, 255, 255};

class Pictures : public test::DeviceTest {
 protected:
  std::vector<Rgba> picture(const Volume& volume, const Camera& camera, const RenderOptions& options) const {
    return Renderer{queue(), volume}.render(queue(), projection_of(camera), options);
  }
};
KERNWERK_ON_EVERY_DEVICE(Pictures);

/// It passes the usual threshold at the radius.
double ball(const Vector& point, const Vector& centre, double radius) {
  return RenderOptions{}.threshold + 100 * (radius - length(point - centre));
}

Camera square(double millimetres, std::size_t pixels, const View& view = {}) {
  return {.view = view, .detector = {millimetres, millimetres}, .pixels = {pixels, pixels}, .parallel = true};
}

double light_of(std::uint8_t level) { return std::pow((level / 255.0 + 0.055) / 1.055, 2.4); }

TEST_P(Pictures, ABallOnATiltedGridHasItsTrueNormalsFromSixSides) {
  const Grid grid = centred({40, 48, 25}, {{{1, 0, 0}, {0, .95, -.3}, {0, 0, 2}}});
  const Renderer renderer{queue(), sampled(grid, [](const Vector& p) { return ball(p, {}, 15); })};
  // The name, the side that faces the viewer, and those on the picture's top and right.
  const std::vector<std::pair<const char*, Rows>> views{
      {"front", {{{0, -1, 0}, {0, 0, 1}, {1, 0, 0}}}}, {"back", {{{0, 1, 0}, {0, 0, 1}, {-1, 0, 0}}}},
      {"left", {{{1, 0, 0}, {0, 0, 1}, {0, 1, 0}}}},   {"right", {{{-1, 0, 0}, {0, 0, 1}, {0, -1, 0}}}},
      {"top", {{{0, 0, 1}, {0, -1, 0}, {-1, 0, 0}}}},  {"bottom", {{{0, 0, -1}, {0, -1, 0}, {1, 0, 0}}}}};
  for (const auto& [name, axes] : views) {
    const auto shown =
        renderer.render(queue(), projection_of(square(37, 37, named_view(name))), {Mode::normals});
    for (int n = 0; n < 37 * 37; ++n) {
      const int column = n % 37 - 18, row = 18 - n / 37;
      const double x = column / 15.0, y = row / 15.0, reach = std::hypot(x, y);
      const Rgba& colour = shown[Size{n}];
      if (reach > 1.05) {
        ASSERT_EQ(colour, black) << name << ' ' << n;
      } else if (reach < .9) {
        const Vector normal = std::sqrt(1 - reach * reach) * axes[0] + y * axes[1] + x * axes[2];
        const Vector found{colour[0] / 127.5 - 1, 1 - colour[2] / 127.5, colour[1] / 127.5 - 1};
        ASSERT_LT(length(found - normal), 0.025) << name << ' ' << n;
      }
    }
  }
}

TEST_P(Pictures, TheyAreTheSameInOtherAxisOrdersAndAMetreAway) {
  const auto usual_picture = [&](const Grid& grid) {
    const Volume volume = sampled(grid, [centre = grid.centre()](const Vector& p) {
      return ball(p - centre, {5, 0, 6}, 4);
    });
    return picture(volume, framed({.pixels = {46, 56}, .parallel = true}, grid), {Mode::lit});
  };
  const std::vector<Rgba> first = usual_picture(centred({23, 13, 14}, upright(1, 1.5, 2)));
  const std::vector<Grid> grids = all_axis_orders({23, 13, 14}, {1, 1.5, 2}, {1000, 0, 0});
  for (std::size_t n = 3; n < grids.size(); n += 7)
    ASSERT_LT(share_that_differs(usual_picture(grids[n]), first, 2), .004) << n;
  EXPECT_GT(first[17 * 46 + 33][0], 150);
  EXPECT_LT(first[17 * 46 + 12][0], 50);
  EXPECT_LT(first[39 * 46 + 33][0], 50);
}

TEST_P(Pictures, ASlabIsAsOpaqueAsItsMillimetresAtAnySpacing) {
  const RenderOptions smoke{.mode = Mode::volume,
                            .transfer = {{0, 0.05f, {0, 0, 0}}},
                            .lighting = Lighting::flat,
                            .background = Colour{1, 1, 1}};
  for (const std::size_t slices : {18U, 6U}) {
    const Renderer renderer{
        queue(), filled(centred({50, slices, 3}, upright(1, 18 / static_cast<double>(slices), 1)), 0)};
    for (const int angle : {0, 60}) {
      const auto shown = renderer.render(queue(), projection_of(square(1, 1, turned({}, angle))), smoke);
      EXPECT_NEAR(light_of(shown[0][0]), std::pow(0.95, angle == 0 ? 18 : 36), 0.004)
          << slices << ' ' << angle;
    }
  }
}

TEST_P(Pictures, ALayerThinnerThanAStepIsNotMissed) {
  // The values rise by 100 a millimetre, so the layer is 0.1 mm thick.
  const Volume ramp = sampled(centred({5, 9, 5}), [](const Vector& p) { return 100 * p[1]; });
  const TransferFunction layer{{-400, 0, {}}, {20, 0, {}}, {20, 0.99f, {}}, {30, 0.99f, {}}, {30, 0, {}}};
  const auto shown = picture(
      ramp, square(1, 1),
      {.mode = Mode::volume, .transfer = layer, .lighting = Lighting::flat, .background = Colour{1, 1, 1}});
  EXPECT_NEAR(light_of(shown[0][0]), std::pow(0.01, 0.1), 0.01);
}

TEST_P(Pictures, VolumesOfAnySizeShowAClosedFront) {
  const std::size_t past_limit = std::min(device().properties().max_image_3d[2] + 1, max_volume_side);
  for (const Sides size : {Sides{1, 1, 1}, {5, 7, 1}, {4, 4, 2049}, {4, 4, past_limit}}) {
    EXPECT_LT(share_that_differs(picture(filled(centred(size), 1000), square(0.9, 3), {Mode::normals}),
                                 std::vector(9, facing_front), 1),
              0.01)
        << size[2];
  }
}

TEST_P(Pictures, AClipBoxCutsABallOpenAndClosesIt) {
  const Volume volume = sampled(centred({21, 21, 21}), [](const Vector& p) { return ball(p, {}, 8); });
  const auto shown =
      picture(volume, square(21, 21),
              {.mode = Mode::normals, .clip = Box{{-HUGE_VAL, 0, -HUGE_VAL}, {2.5, HUGE_VAL, HUGE_VAL}}});
  EXPECT_EQ(share_that_differs({shown[10 * 21 + 4], shown[5 * 21 + 12], shown[10 * 21 + 13]},
                               {facing_front, facing_front, black}, 1),
            0);
}

TEST_P(Pictures, SkippingEmptySpaceMissesNoVoxel) {
  // Each ray meets one bright voxel, at every place within a brick and far behind it.
  Volume volume = filled(centred({19, 150, 19}), -1000);
  for (std::size_t n = 0; n < 100; ++n)
    volume.voxels[(n / 10 * 2 * 150 + (n * 37 + 1) % 149) * 19 + n % 10 * 2] = 1000;
  const Renderer renderer{queue(), volume};
  for (const Mode mode : {Mode::normals, Mode::volume, Mode::mip}) {
    const RenderOptions options{.mode = mode,
                                .window = {-1000, 3000},
                                .lighting = Lighting::flat,
                                .background = Colour{},
                                .antialias = false};
    for (const char* view : {"ap", "pa"}) {
      for (const Rgba& pixel :
           renderer.render(queue(), projection_of(square(20, 10, named_view(view))), options)) {
        ASSERT_GT(pixel[0] + pixel[1] + pixel[2], 100) << static_cast<int>(mode);
        if (mode != Mode::mip) continue;
        ASSERT_NEAR(pixel[0], 127.5, 1);
      }
    }
  }
}

TEST_P(Pictures, ABallShadesTheWallBehindIt) {
  const Renderer renderer{
      queue(), sampled(centred({41, 25, 41}), [](const Vector& p) {
        return std::clamp(std::max(ball(p, {-7, -3, 8}, 5), 140 + 100 * (p[1] - 7)), -200.0, 600.0);
      })};
  for (const Mode mode : {Mode::lit, Mode::volume}) {
    const auto in_shadow = [&](Lighting lighting) {
      const auto shown =
          renderer.render(queue(), projection_of(square(41, 41)), {.mode = mode, .lighting = lighting});
      return light_of(shown[20 * 41 + 20][0]) / light_of(shown[36 * 41 + 4][0]);
    };
    EXPECT_NEAR(in_shadow(Lighting::gradient), 1, 0.03);
    EXPECT_LT(in_shadow(Lighting::shadows), 0.7);
  }
}

TEST_P(Pictures, InPerspectiveWhatIsNearerIsLarger) {
  const Renderer renderer{queue(), sampled(centred({15, 45, 15}), [](const Vector& p) {
                            return ball(p, {0, -15, 0}, 5);
                          })};
  for (const auto& [view, distance] : {std::pair{"ap", 35.0}, {"pa", 65.0}}) {
    const Camera camera{
        .view = named_view(view), .sad = 50, .sid = 50, .detector = {20, 0.1}, .pixels = {200, 1}};
    const auto row =
        renderer.render(queue(), projection_of(camera), {.mode = Mode::normals, .antialias = false});
    EXPECT_NEAR(static_cast<double>(200 - std::ranges::count(row, black)),
                1000 * std::tan(std::asin(5 / distance)), 3);
  }
}

TEST_P(Pictures, WhatCannotBeShownIsRefused) {
  const Renderer renderer{queue(), filled({{1, 1, 1}}, 0)};
  const auto refuses = [&](const std::string& cause, const RenderOptions& options) {
    return fails_with(ErrorKind::invalid_argument, {cause},
                      [&] { renderer.render(queue(), projection_of(square(1, 1)), options); });
  };
  EXPECT_TRUE(refuses("threshold", {.threshold = NAN}));
  EXPECT_TRUE(refuses("window", {.window = {1, 1}}));
  EXPECT_TRUE(refuses("clip box", {.clip = Box{}}));
  EXPECT_TRUE(refuses("rising", {.mode = Mode::volume, .transfer = {{1}, {0}}}));
  EXPECT_TRUE(refuses("opacity", {.mode = Mode::volume, .transfer = {{1, 2}}}));
  EXPECT_TRUE(fails_with(ErrorKind::invalid_argument, {"lung"}, [] { preset("liver"); }));
}

TEST_P(Pictures, TexturesAndEveryDeviceShowWhatABufferShows) {
  if (devices().size() == 1) GTEST_SKIP() << "there is one device";
  const Volume phantom = make_phantom(queue());
  const Projection projection =
      projection_of(framed({.view = turned({}, 20, 10), .parallel = true}, phantom.grid, 200));
  const Renderer own{queue(), phantom, Storage::buffer};
  for (const Device& other : devices()) {
    const Queue its_queue{test::shared_context(other.id())};
    const Renderer its_own{its_queue, phantom};
    for (const Mode mode : {Mode::normals, Mode::lit, Mode::volume, Mode::mip}) {
      EXPECT_LT(share_that_differs(own.render(queue(), projection, {mode}),
                                   its_own.render(its_queue, projection, {mode}), 4),
                0.01)
          << other.id() << ' ' << static_cast<int>(mode);
    }
  }
}

TEST_P(Pictures, TheRealPelvisHasItsImplantOnThePatientsLeft) {
  SKIP_WITHOUT_SCANS();
  const Volume pelvis = read_volume(scan_path("abdomen_pelvis.nii.gz"));
  const auto metal =
      picture(pelvis, framed({.pixels = {100, 100}, .parallel = true}, pelvis.grid), {Mode::normals, 2500});
  std::array<int, 4> quarters{};
  for (std::size_t n = 0; n < metal.size(); ++n) quarters[n / 5000 * 2 + n % 100 / 50] += metal[n] != black;
  EXPECT_THAT(quarters, ElementsAre(0, 0, 0, testing::Gt(10)));
}

}  // namespace
}  // namespace kernwerk::ct

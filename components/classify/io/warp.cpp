#include "io/warp.hpp"

#include <cpl_string.h>
#include <gdalwarper.h>

#include <algorithm>
#include <cmath>

namespace kernwerk::classify {
namespace {

GDALResampleAlg algorithm_named(const std::string& method) {
  constexpr std::array<std::pair<std::string_view, GDALResampleAlg>, 14> algorithms{
      {{"near", GRA_NearestNeighbour},
       {"bilinear", GRA_Bilinear},
       {"cubic", GRA_Cubic},
       {"cubicspline", GRA_CubicSpline},
       {"lanczos", GRA_Lanczos},
       {"average", GRA_Average},
       {"rms", GRA_RMS},
       {"mode", GRA_Mode},
       {"max", GRA_Max},
       {"min", GRA_Min},
       {"med", GRA_Med},
       {"q1", GRA_Q1},
       {"q3", GRA_Q3},
       {"sum", GRA_Sum}}};
  for (const auto& [name, algorithm] : algorithms) {
    if (name == lowered(method)) return algorithm;
  }
  refuse("there is no resampling method '{}'", method);
}

}  // namespace

// gdalwarp's own entry point makes only grids with north up, and takes any band tagged as alpha for one.
Dataset warp_to(GDALDatasetH file, const std::string& path, const Raster::Warp& warp, int alpha) {
  const Grid own{file};
  if (!own.placed || !warp.grid.placed) {
    refuse("cannot resample {}, which has {}, to {}: both must be georeferenced", path, own.describe(),
           warp.grid.describe());
  }
  const GdalMessages messages;
  const std::unique_ptr<GDALWarpOptions, decltype(&GDALDestroyWarpOptions)> options{GDALCreateWarpOptions(),
                                                                                    GDALDestroyWarpOptions};
  options->hSrcDS = file;
  options->eResampleAlg = algorithm_named(warp.method);
  options->eWorkingDataType = GDT_Float32;
  options->nSrcAlphaBand = alpha;
  const int count = GDALGetRasterCount(file);
  GDALWarpInitDefaultBandMapping(options.get(), count);
  GDALWarpInitDstNoDataReal(options.get(), NAN);
  for (int index = 0; index < count; ++index) {
    GDALRasterBandH band = GDALGetRasterBand(file, index + 1);
    options->eWorkingDataType = GDALDataTypeUnion(options->eWorkingDataType, GDALGetRasterDataType(band));
    if (has_signed_bytes(band) && warp.method != "near")
      refuse("the signed bytes of {} need --resample nearest", path);
    const double nodata = warp.zero_is_fill ? 0 : nodata_of(band, warp.nodata);
    if (std::isnan(nodata) && GDALDataTypeIsInteger(GDALGetRasterDataType(band))) continue;
    GDALWarpInitSrcNoDataReal(options.get(), NAN);  // Only the first call does anything.
    options->padfSrcNoDataReal[index] = nodata;
  }
  // Any opacity above 0 shows a pixel, as it does without resampling.
  for (const char* setting : {"INIT_DEST=NO_DATA", "SRC_ALPHA_MAX=1e-6",
                              warp.zero_is_fill ? "UNIFIED_SRC_NODATA=YES" : "UNIFIED_SRC_NODATA=NO"})
    options->papszWarpOptions = CSLAddString(options->papszWarpOptions, setting);

  const bool reproject = !own.crs.empty() && !warp.grid.crs.empty();
  std::array<double, 6> transform = warp.grid.transform;
  void* exact =
      GDALCreateGenImgProjTransformer3(reproject ? own.crs.c_str() : nullptr, own.transform.data(),
                                       reproject ? warp.grid.crs.c_str() : nullptr, transform.data());
  if (!exact) messages.require(false, "resample", path);
  // To an eighth of a pixel, as gdalwarp does. The raster comes to own both transformers.
  options->pTransformerArg = GDALCreateApproxTransformer(GDALGenImgProjTransform, exact, 0.125);
  options->pfnTransformer = GDALApproxTransform;
  GDALApproxTransformerOwnsSubtransformer(options->pTransformerArg, TRUE);
  Dataset warped{
      GDALCreateWarpedVRT(file, warp.grid.width, warp.grid.height, transform.data(), options.get())};
  messages.require(warped != nullptr, "resample", path);
  return warped;
}

bool may_reach_zeros(GDALDatasetH file, const Grid& grid, const Window& window) {
  Grid own{file};
  std::array<double, 6> to_ground = grid.transform, to_file{};
  if (own.crs != grid.crs || !GDALInvGeoTransform(own.transform.data(), to_file.data())) return true;
  std::vector<double> columns, rows;
  for (const int y : {window.y, window.y + window.height}) {
    for (const int x : {window.x, window.x + window.width}) {
      double east = 0, north = 0;
      GDALApplyGeoTransform(to_ground.data(), x, y, &east, &north);
      GDALApplyGeoTransform(to_file.data(), east, north, &columns.emplace_back(), &rows.emplace_back());
    }
  }
  constexpr int reach = 5;  // Of the widest filter, in pixels.
  const auto inside = [](double at, int size) { return static_cast<int>(std::fmin(std::fmax(at, 0), size)); };
  const int left = inside(std::ranges::min(columns) - reach, own.width),
            top = inside(std::ranges::min(rows) - reach, own.height);
  const Window part{left, top, inside(std::ranges::max(columns) + reach, own.width) - left,
                    inside(std::ranges::max(rows) + reach, own.height) - top};
  std::vector<float> values(part.pixels());
  return !values.empty() &&
         (GDALRasterIO(GDALGetRasterBand(file, 1), GF_Read, part.x, part.y, part.width, part.height,
                       values.data(), part.width, part.height, GDT_Float32, 0, 0) != CE_None ||
          std::ranges::count(values, 0.F) > 0);
}

}  // namespace kernwerk::classify

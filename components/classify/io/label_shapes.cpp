// Polygons and points, as runs of pixels.

#include <gdal_alg.h>
#include <ogr_api.h>

#include <algorithm>
#include <cmath>

#include "io/table_columns.hpp"

namespace kernwerk::classify {
namespace {

using Geometry = Owned<OGR_G_DestroyGeometry>;

/// From map coordinates to those of a window's pixels.
struct ToPixels {
  std::array<double, 6> inverse{};
  Window window;

  static int apply(void* self, int, int count, double* x, double* y, double*, int* succeeded) {
    auto& [inverse, window] = *static_cast<ToPixels*>(self);
    for (int i = 0; i < count; ++i) {
      GDALApplyGeoTransform(inverse.data(), x[i], y[i], &x[i], &y[i]);
      x[i] -= window.x;
      y[i] -= window.y;
      succeeded[i] = 1;
    }
    return 1;
  }
};

/// A GeoPackage must name a CRS, so it has stand-ins such as "Undefined Cartesian SRS". Gives null for those.
OGRSpatialReferenceH if_defined(OGRSpatialReferenceH crs) {
  const char* name = crs ? OSRGetName(crs) : nullptr;
  const std::string key = tools::folded(name ? name : "");
  return key.find("undefined") != std::string::npos && key.find("srs") != std::string::npos ? nullptr : crs;
}

class ShapeReader {
 public:
  /// `crs` is that of the shapes, or null.
  ShapeReader(std::string path, OGRSpatialReferenceH crs, Grid grid, std::string noun)
      : path_{std::move(path)}, grid_{std::move(grid)}, labels_{.noun = std::move(noun)} {
    if (!GDALInvGeoTransform(grid_.transform.data(), to_pixels_.inverse.data()))
      refuse("the image's pixels have no size");
    const Crs declared = make_crs(grid_.crs);
    OGRSpatialReferenceH target = if_defined(declared.get());
    crs = if_defined(crs);
    if (crs && target && !OSRIsSame(crs, target)) {
      const GdalMessages messages;
      reprojection_.reset(OCTNewCoordinateTransformation(crs, target));
      messages.require(reprojection_ != nullptr, "reproject", path_);
    } else if (!crs != !target) {
      labels_.notices.push_back(
          fmt::format("{} has no CRS, so the coordinates are taken as they are", crs ? "the image" : path_));
    }
  }

  void add(std::int64_t number, std::string_view label, std::string_view name, OGRGeometryH shape,
           std::optional<double> stratum) {
    const std::string place = fmt::format("{}, {} {}", path_, labels_.noun, number);
    if (label.find_first_not_of(" \t") == std::string_view::npos) {
      unlabelled_.push_back(std::to_string(number));
      return;
    }
    labels_.features.push_back({number, labels_.book.add(label, place, name), stratum});
    if (!shape || OGR_G_IsEmpty(shape)) return;
    const OGRwkbGeometryType type = wkbFlatten(OGR_G_GetGeometryType(shape));
    labels_.kind = std::max(labels_.kind, type == wkbPoint        ? ShapeKind::points
                                          : type == wkbMultiPoint ? ShapeKind::multipoints
                                                                  : ShapeKind::outlines);
    const Geometry geometry{OGR_G_GetLinearGeometry(shape, 0, nullptr)};
    const GdalMessages messages;
    if (!OGR_G_IsValid(geometry.get())) {
      refuse(
          "{} (class {}) is not a valid shape: {}. Mend it, as with 'Fix geometries' in QGIS or ogr2ogr "
          "-makevalid",
          place, label, messages.cause());
    }
    if (reprojection_ && OGR_G_Transform(geometry.get(), reprojection_.get()) != OGRERR_NONE) {
      refuse("{} cannot be reprojected: {}. Are its coordinates in the CRS that the file declares?", place,
             messages.cause());
    }
    const Window bounds = bounds_of(geometry.get());
    const int rows = std::max((4 << 20) / std::max(bounds.width, 1), 1);
    for (int y = bounds.y; y < bounds.y + bounds.height && bounds.width > 0; y += rows) {
      messages.require(burn(geometry.get(), Window{bounds.x, y, bounds.width, rows}.within(bounds)),
                       "rasterise", place);
    }
  }

  Labels finish() {
    if (!unlabelled_.empty()) {
      labels_.notices.push_back(
          fmt::format("left out for having no class: {} {}", labels_.noun, listed(unlabelled_)));
    }
    return std::move(labels_);
  }

 private:
  Window bounds_of(OGRGeometryH geometry) {
    OGREnvelope box;
    OGR_G_GetEnvelope(geometry, &box);
    std::array x{box.MinX, box.MinX, box.MaxX, box.MaxX}, y{box.MinY, box.MaxY, box.MinY, box.MaxY};
    for (std::size_t i = 0; i < x.size(); ++i)
      GDALApplyGeoTransform(to_pixels_.inverse.data(), x[i], y[i], &x[i], &y[i]);
    const auto inside = [](double at, int size) {
      return static_cast<int>(std::fmin(std::fmax(at, 0), size));
    };
    const int left = inside(std::ranges::min(x) - 1, grid_.width),
              top = inside(std::ranges::min(y) - 1, grid_.height);
    return {left, top, inside(std::ranges::max(x) + 2, grid_.width) - left,
            inside(std::ranges::max(y) + 2, grid_.height) - top};
  }

  /// Adds the pixels whose centres lie in the shape.
  bool burn(OGRGeometryH geometry, const Window& window) {
    const auto [x, y, width, height] = to_pixels_.window = window;
    const Dataset canvas{GDALCreate(GDALGetDriverByName("MEM"), "", width, height, 1, GDT_Byte, nullptr)};
    std::vector<std::uint8_t> covered(window.pixels());
    int band = 1;
    double one = 1;
    if (!canvas ||
        GDALRasterizeGeometries(canvas.get(), 1, &band, 1, &geometry, ToPixels::apply, &to_pixels_, &one,
                                nullptr, nullptr, nullptr) ||
        GDALDatasetRasterIO(canvas.get(), GF_Read, 0, 0, width, height, covered.data(), width, height,
                            GDT_Byte, 1, &band, 0, 0, 0)) {
      return false;
    }
    const auto feature = static_cast<std::uint32_t>(labels_.features.size() - 1);
    for (int row = y; row < y + height; ++row) {
      const std::uint8_t *start = &covered[window.index(x, row)], *stop = start + width;
      for (const std::uint8_t* at = std::find(start, stop, 1); at != stop; at = std::find(at, stop, 1)) {
        const auto first = static_cast<int>(at - start);
        at = std::find(at, stop, 0);
        labels_.runs.push_back({row, x + first, x + static_cast<int>(at - start), feature});
      }
    }
    return true;
  }

  std::string path_;
  Grid grid_;
  Labels labels_;
  ToPixels to_pixels_;
  Owned<OCTDestroyCoordinateTransformation> reprojection_;
  std::vector<std::string> unlabelled_;
};

OGRLayerH choose_layer(GDALDatasetH dataset, const LabelFiles& files) {
  std::vector<std::string> names;
  OGRLayerH chosen = nullptr;
  for (int index = 0; index < GDALDatasetGetLayerCount(dataset); ++index) {
    OGRLayerH layer = GDALDatasetGetLayer(dataset, index);
    // QGIS keeps its styles in a layer without shapes.
    if (OGR_L_GetGeomType(layer) == wkbNone) continue;
    names.emplace_back(OGR_L_GetName(layer));
    if (files.layer.empty() || lowered(names.back()) == lowered(files.layer)) chosen = layer;
  }
  if (names.empty())
    refuse("{} holds no polygons or points; a table of samples must be a .csv file", files.path);
  if (!chosen || (files.layer.empty() && names.size() > 1)) {
    refuse("--layer must say which layer of {} holds the labels: {}", files.path, listed(names));
  }
  return chosen;
}

Labels read_layer(OGRLayerH layer, const LabelFiles& files, const Grid& grid) {
  const GdalMessages messages;
  OGRFeatureDefnH definition = OGR_L_GetLayerDefn(layer);
  std::vector<std::string> fields;
  fields.reserve(static_cast<std::size_t>(OGR_FD_GetFieldCount(definition)));
  for (int index = 0; index < OGR_FD_GetFieldCount(definition); ++index) {
    fields.emplace_back(OGR_Fld_GetNameRef(OGR_FD_GetFieldDefn(definition, index)));
  }
  const auto field = static_cast<int>(find_field(fields, files.field, files.path));
  const auto names = files.names.empty() ? -1 : static_cast<int>(find_field(fields, files.names, files.path));
  const int stratum = OGR_FD_GetFieldIndex(definition, stratum_field);
  const bool has_strata =
      stratum >= 0 && OGR_Fld_GetType(OGR_FD_GetFieldDefn(definition, stratum)) != OFTString;
  ShapeReader reader{files.path, OGR_L_GetSpatialRef(layer), grid, "feature"};
  while (const Owned<OGR_F_Destroy> feature{OGR_L_GetNextFeature(layer)}) {
    const std::string label = OGR_F_GetFieldAsString(feature.get(), field);
    reader.add(OGR_F_GetFID(feature.get()), label,
               names < 0 ? "" : OGR_F_GetFieldAsString(feature.get(), names),
               OGR_F_GetGeometryRef(feature.get()),
               has_strata && OGR_F_IsFieldSetAndNotNull(feature.get(), stratum)
                   ? std::optional{OGR_F_GetFieldAsDouble(feature.get(), stratum)}
                   : std::nullopt);
  }
  messages.require(true, "read", files.path);
  return reader.finish();
}

/// Null if the row has no coordinates.
Geometry shape_in(const tools::Table& table, std::size_t row, const PlaceColumns& columns) {
  if (is_missing(table.text(row, columns.x)) || is_missing(table.text(row, columns.y))) return nullptr;
  if (!columns.is_wkt()) {
    Geometry point{OGR_G_CreateGeometry(wkbPoint)};
    OGR_G_SetPoint_2D(point.get(), 0, table.number(row, columns.x), table.number(row, columns.y));
    return point;
  }
  std::string text{table.text(row, columns.x)};
  char* rest = text.data();
  OGRGeometryH shape = nullptr;
  const GdalMessages quiet;
  if (OGR_G_CreateFromWkt(&rest, nullptr, &shape) != OGRERR_NONE) {
    refuse("{}: '{}' in column '{}' is not WKT such as POINT (500075 1899925)", table.place(row),
           text.substr(0, 60), table.names()[columns.x]);
  }
  return Geometry{shape};
}

bool could_be_degrees(const Geometry& shape) {
  OGREnvelope box;
  if (shape) OGR_G_GetEnvelope(shape.get(), &box);
  return !shape || (box.MinX >= -180 && box.MaxX <= 360 && box.MinY >= -90 && box.MaxY <= 90);
}

Labels read_table_of_shapes(const LabelFiles& files, const Grid& grid) {
  const tools::Table table = open_table(files.path, files.field);
  const std::vector<PlaceColumns> places = place_columns(table);
  if (places.empty()) {
    refuse(
        "{} has no columns x and y, lon and lat, or WKT, to place its rows on the image. If it is a table of "
        "samples, give no image",
        files.path);
  }
  const PlaceColumns& columns = places.front();
  const std::size_t field = find_field(table.names(), files.field, files.path);
  const std::size_t names = files.names.empty() ? 0 : table.column(files.names);
  const std::optional<std::size_t> stratum = table.find(stratum_field);
  std::vector<Geometry> shapes;
  std::vector<std::string> unplaced;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (!shapes.emplace_back(shape_in(table, row, columns))) unplaced.push_back(std::to_string(row + 1));
  }
  const auto read_in = [&](const std::string& crs) {
    ShapeReader reader{files.path, make_crs(crs).get(), grid, "point"};
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (!shapes[row]) continue;
      reader.add(static_cast<std::int64_t>(row + 1), label_in(table, row, field),
                 files.names.empty() ? "" : tools::without_text_mark(table.text(row, names)),
                 shapes[row].get(), stratum ? table.try_number(row, *stratum) : std::nullopt);
    }
    Labels labels = reader.finish();
    if (!unplaced.empty())
      labels.notices.push_back("left out for having no coordinates: point " + listed(unplaced));
    return labels;
  };

  Labels labels = read_in(columns.unit == PlaceColumns::degrees ? "EPSG:4326" : grid.crs);
  const Crs crs = make_crs(grid.crs);
  if (columns.unit != PlaceColumns::either || !crs || !OSRIsProjected(crs.get()) ||
      !std::ranges::all_of(shapes, could_be_degrees)) {
    return labels;
  }
  // GIS programs call the columns X and Y, whatever the layer's CRS.
  Labels in_degrees;
  try {
    in_degrees = read_in("EPSG:4326");
  } catch (const Error&) {
    return labels;  // As degrees, they have no place in the image's projection.
  }
  if (in_degrees.runs.empty()) return labels;
  if (!labels.runs.empty()) {
    refuse(
        "the coordinates in {} lie on the image both as degrees and in its own CRS. Name their columns lon "
        "and "
        "lat, or easting and northing",
        files.path);
  }
  in_degrees.notices.push_back(
      fmt::format("the coordinates in {} are taken as degrees of WGS 84", files.path));
  return in_degrees;
}

}  // namespace

void require_pixels(const Labels& labels, const LabelFiles& files, const Grid& grid) {
  if (labels.features.empty()) {
    refuse("{} holds no labels{}{}", files.path, labels.notices.empty() ? "" : "; ",
           labels.notices.empty() ? "" : labels.notices.back());
  }
  if (labels.runs.empty()) {
    refuse(
        "none of the {} {}s in {} covers the centre of a pixel. The image has {}; is the labels' CRS right?",
        labels.features.size(), labels.noun, files.path, grid.describe());
  }
}

Labels read_labels(const LabelFiles& files, const Grid& grid) {
  if (is_table(files.path)) return read_table_of_shapes(files, grid);
  const Dataset dataset = open_dataset(files.path, GDAL_OF_RASTER | GDAL_OF_VECTOR);
  if (GDALGetRasterCount(dataset.get()) > 0 && GDALDatasetGetLayerCount(dataset.get()) == 0) {
    return read_label_raster(files.path, dataset.get(), grid);
  }
  return read_layer(choose_layer(dataset.get(), files), files, grid);
}

}  // namespace kernwerk::classify

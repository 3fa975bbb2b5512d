#include <algorithm>
#include <bit>
#include <cmath>

#include <kernwerk/pipeline.hpp>

#include "algo/common/fitting.hpp"
#include "algo/common/forced.hpp"
#include "compute/device_model.hpp"
#include "compute/units.hpp"

namespace kernwerk::classify {
namespace {

/// How pixels are dealt out to work-items; pixels.clh explains the terms.
struct PixelLayout {
  std::size_t lanes = 16;
  std::size_t spacing = 1;
  std::size_t tiles = 1;
  std::size_t group = 1;
};

SharedDevice::Shape shape_for(const Device& device) {
  enum class Form { gpu, cpu };
  constexpr std::array<std::string_view, 2> form_names{"gpu", "cpu"};
  const Form natural = device.kind() == DeviceKind::cpu ? Form::cpu : Form::gpu;
  return {.cpu = forced_variant<Form>("classify", form_names).value_or(natural) == Form::cpu,
          .fp64 = device.properties().fp64 && forced_or("classify", "fp64", 1) != 0};
}

PixelLayout pixel_layout_for(const Model& model, const SharedDevice& shared_device) {
  const std::size_t bands = model.schema.bands.size(),
                    classes = divide_up(model.schema.classes.size(), 8) * 8;
  const Method method = model.options.method;
  if (shared_device.shape.cpu) {
    // A forest's block of pixels, with their votes, should fit the second-level cache.
    if (method == Method::forest)
      return {.tiles = 8 * std::clamp<std::size_t>(256 / (bands + classes), 1, 16)};
    return {.tiles = method == Method::knn ? 4U : 64U};
  }
  const DeviceProperties& properties = shared_device.context.device().properties();
  // A class's numbers are loaded once for as many pixels as fit the registers. Where pixels go their own
  // ways, more of them would only wait for each other.
  const bool diverges = method == Method::knn || method == Method::forest;
  const std::size_t lanes = diverges || bands > 16 ? 2 : 4;
  const std::size_t group = method == Method::forest ? 256 : 128;
  PixelLayout pixel_layout{.lanes = lanes, .spacing = 32, .group = group};
  if (method == Method::forest) {
    const std::size_t room = std::min<std::size_t>(properties.local_memory_bytes, 48 << 10) - 256;
    const std::size_t per_item = pixel_layout.lanes * (bands * sizeof(int) + classes * sizeof(short));
    pixel_layout.group = std::clamp<std::size_t>(std::bit_floor(room / per_item), 1, pixel_layout.group);
  }
  return pixel_layout;
}

/// Numbers that a kernel reads as doubles beside double pixels, and else as floats.
struct WideBuffer {
  Buffer<float> floats;
  Buffer<double> doubles;

  WideBuffer(const Context& context, const std::vector<double>& values) {
    if (values.empty()) return;
    floats = Buffer<float>{context, std::vector<float>(values.begin(), values.end())};
    doubles = Buffer<double>{context, values};
  }

  Buffer<std::uint8_t> bytes(bool wide) const {
    return wide ? doubles.as<std::uint8_t>() : floats.as<std::uint8_t>();
  }
};

/// The rows that `as_model_measures` reads. None if it would change nothing.
std::vector<double> conversion_rows(const Model& model, const std::vector<Conversion>& conversions) {
  std::vector<double> rows;
  if (!changes_anything(conversions) && model.origins.empty() && model.weights.empty()) return rows;
  for (std::size_t band = 0; band < model.schema.bands.size(); ++band) {
    const Conversion conversion = conversions.empty() ? Conversion{} : conversions[band];
    rows.insert(rows.end(),
                {conversion.gain, conversion.bias, rounds(model.schema.bands[band], conversion) ? 1.0 : 0.0,
                 origin_of(model, band), weight_of(model, band)});
  }
  return rows;
}

template <class T>
constexpr const char* name_in_kernels = std::is_same_v<T, std::uint8_t>    ? "uchar"
                                        : std::is_same_v<T, std::int16_t>  ? "short"
                                        : std::is_same_v<T, std::uint16_t> ? "ushort"
                                        : std::is_same_v<T, float>         ? "float"
                                                                           : "double";

/// Little follows the last upload, so large chunks cost nothing at the end, and they keep the staging of
/// ordinary memory busy. For smaller jobs, 0 lets the pipeline choose.
std::size_t pixels_per_chunk(const Context& context, std::size_t count, std::size_t pixel_bytes) {
  const std::size_t bytes =
      std::min({count * pixel_bytes / 6, context.free_memory() / 16, std::size_t{256} << 20});
  return context.device().kind() == DeviceKind::discrete_gpu && bytes > 64 << 20 ? bytes / pixel_bytes : 0;
}

Kernel majority_kernel(const Context& context, std::size_t side, std::size_t class_count) {
  if (side < 3 || side > 15 || side % 2 == 0)
    refuse("a majority filter's side is odd, from 3 to 15, not {}", side);
  if (class_count > max_classes) refuse("there are {} classes; the limit is {}", class_count, max_classes);
  return Program::from_source(context, embedded_files().at("majority.cl")).kernel("majority");
}

}  // namespace

struct detail::DeviceModel {
  DeviceModel(const std::shared_ptr<SharedDevice>& shared, const Model& model, const ClassifierOptions& given)
      : shared_device{shared},
        options{given},
        method{model.options.method},
        bands{model.schema.bands.size()},
        classes{model.schema.classes.size()},
        tables{tables_of(model, *shared_device)},
        pixel_layout{pixel_layout_for(model, *shared_device)},
        words{shared_device->context, std::exchange(tables.words, {})},
        roots{shared_device->context, tables.roots},
        nodata{shared_device->context, options.nodata},
        conversions{shared_device->context, conversion_rows(model, options.conversions)},
        centre{shared_device->context, tables.centre},
        exact{shared_device->context, tables.exact} {}

  bool converts() const { return !conversions.floats.empty(); }

  /// Converted numbers are doubles too, where the device has them: floats would round before the scoring,
  /// whose bounds do not allow for that.
  bool is_wide(const Pixels& pixels) const {
    return std::holds_alternative<Buffer<double>>(pixels) || (converts() && shared_device->shape.fp64);
  }

  FittedKernel kernel(const Pixels& pixels, Layout layout) const {
    const bool doubles = std::holds_alternative<Buffer<double>>(pixels);
    if (doubles && !shared_device->shape.fp64) {
      fail(ErrorKind::unsupported, "{} has no float64; give it the pixels as floats",
           shared_device->context.device().id());
    }
    Defines defines = tables.defines;
    defines["SAMPLE"] = sample_type(pixels);
    defines["WIDE"] = is_wide(pixels) ? "double" : "float";
    defines["NODATA"] = doubles ? "double" : "float";
    defines["CONVERT"] = converts() ? "1" : "0";
    defines["FLOATING"] = doubles || std::holds_alternative<Buffer<float>>(pixels) ? "1" : "0";
    defines["FP64"] = shared_device->shape.fp64 ? "1" : "0";
    defines["PLANAR"] = layout == Layout::planar ? "1" : "0";
    defines["BANDS"] = std::to_string(bands);
    defines["LANES"] = std::to_string(pixel_layout.lanes);
    defines["SPACING"] = std::to_string(pixel_layout.spacing);
    defines["TILES"] = std::to_string(pixel_layout.tiles);
    return fit_group(shared_device->context.device(), pixel_layout.group, [&](std::size_t group) {
      defines["GROUP"] = std::to_string(group);
      return shared_device->kernel(tables.files, defines, "classify");
    });
  }

  std::shared_ptr<SharedDevice> shared_device;
  ClassifierOptions options;
  Method method;
  std::size_t bands;
  std::size_t classes;
  Tables tables;
  PixelLayout pixel_layout;
  Buffer<std::uint32_t> words;
  Buffer<std::uint32_t> roots;
  WideBuffer nodata;
  WideBuffer conversions;
  WideBuffer centre;
  WideBuffer exact;
};

std::string sample_type(const Pixels& pixels) {
  return std::visit([]<class T>(const Buffer<T>&) { return name_in_kernels<T>; }, pixels);
}

Buffer<std::uint8_t> bytes_of(const Pixels& pixels) {
  return std::visit([](const auto& buffer) { return buffer.template as<std::uint8_t>(); }, pixels);
}

SharedDevice::SharedDevice(const Context& context) : context{context}, shape{shape_for(context.device())} {}

Kernel SharedDevice::kernel(const std::vector<std::string_view>& files, const Defines& defines,
                            std::string_view name) {
  std::string key{files.back()};
  for (const auto& [macro, value] : defines) key += fmt::format(" {}={}", macro, value);
  const std::lock_guard lock{mutex_};
  if (!programs_.contains(key)) {
    std::string source;
    for (const std::string_view file : files)
      source += fmt::format("#line 1 \"{}\"\n{}", file, embedded_files().at(file));
    programs_.emplace(key, Program::from_source(context, source, {.defines = defines}));
  }
  return programs_.at(key).kernel(name);
}

Classifier make_classifier(const std::shared_ptr<SharedDevice>& shared_device, const Model& model,
                           const ClassifierOptions& options) {
  const std::size_t bands = model.schema.bands.size();
  if (bands > 0 && options.nodata.size() % bands != 0)
    refuse("there are {} nodata values for {} bands", options.nodata.size(), bands);
  if (!options.conversions.empty() && options.conversions.size() != bands)
    refuse("there are {} conversions for {} bands", options.conversions.size(), bands);
  for (const auto [gain, bias] : options.conversions) {
    if (!std::isfinite(gain) || !std::isfinite(bias)) refuse("a conversion holds NaN or an infinity");
  }
  return Classifier{std::make_shared<const detail::DeviceModel>(shared_device, model, options)};
}

Classifier::Classifier(const Context& context, const Model& model, const ClassifierOptions& options)
    : Classifier{make_classifier(std::make_shared<SharedDevice>(context), model, options)} {}

Classifier Classifier::with(const Model& model) const {
  return make_classifier(model_->shared_device, model, model_->options);
}

const Context& Classifier::context() const { return model_->shared_device->context; }

Event Classifier::predict(const Queue& queue, const Pixels& pixels, const Buffer<std::uint8_t>& classes,
                          const PredictOptions& options) const {
  const detail::DeviceModel& model = *model_;
  const std::size_t count = classes.size();
  const std::size_t values = std::visit([](const auto& buffer) { return buffer.size(); }, pixels);
  if (values != count * model.bands)
    refuse("{} values are not {} pixels of {} bands", values, count, model.bands);
  for (const std::size_t size : {options.mask.size(), options.confidence.size()}) {
    if (size != 0 && size != count)
      refuse("a mask or a confidence of {} does not fit {} pixels", size, count);
  }
  if (count == 0) return queue.marker({options.after});

  const FittedKernel fitted = model.kernel(pixels, options.layout);
  const PixelLayout& dealt = model.pixel_layout;
  const std::size_t runs = divide_up(count, dealt.lanes * dealt.spacing * dealt.tiles);
  const Range range = Range{runs * dealt.spacing}.group(fitted.group).round_up();
  const bool doubles = std::holds_alternative<Buffer<double>>(pixels), wide = model.is_wide(pixels);
  const auto launch = [&](const auto&... own) {
    return queue.launch(fitted.kernel, range, LaunchOptions{options.after}, bytes_of(pixels), count,
                        model.nodata.bytes(doubles), model.options.nodata.size() / model.bands,
                        (model.options.zero_is_fill ? 1 : 0) + (model.options.markers_are_fill ? 2 : 0),
                        options.mask, model.conversions.bytes(wide), classes, options.confidence, model.words,
                        own...);
  };
  const Tables& tables = model.tables;
  if (model.method == Method::knn) return launch(tables.entries);
  if (model.method == Method::forest) return launch(model.roots, tables.entries, model.classes);
  return launch(tables.entries, model.centre.bytes(wide), tables.rounding, model.exact.bytes(true),
                tables.reject);
}

void Classifier::predict(const HostPixels& pixels, std::span<std::uint8_t> classes) const {
  const auto work = [&](const Queue& queue, const Pixels& in, const Buffer<std::uint8_t>& out, std::size_t) {
    predict(queue, in, out);
  };
  std::visit(
      [&](const auto& values) {
        const std::size_t chunk =
            pixels_per_chunk(context(), classes.size(), model_->bands * sizeof values[0]);
        pipeline(context(), values, classes, work,
                 {.input_per_item = model_->bands, .items_per_chunk = chunk});
      },
      pixels);
}

MajorityFilter::MajorityFilter(const Context& context, Size side, Size class_count)
    : radius_{side / 2}, class_count_{class_count}, kernel_{majority_kernel(context, side, class_count)} {}

Event MajorityFilter::apply(const Queue& queue, const Buffer<std::uint8_t>& map,
                            const Buffer<std::uint8_t>& filtered, Size width,
                            const CommandOptions& options) const {
  if (map.empty() && filtered.empty()) return queue.marker(options);
  if (width == 0 || map.size() % width != 0 || filtered.size() != map.size()) {
    refuse("maps of {} and {} pixels are not the same whole rows of {}", map.size(), filtered.size(),
           std::size_t{width});
  }
  const std::size_t height = map.size() / width;
  return queue.launch(kernel_, Range{divide_up(width, 16), height}, LaunchOptions{options.after}, map,
                      filtered, width, height, radius_, class_count_);
}

}  // namespace kernwerk::classify

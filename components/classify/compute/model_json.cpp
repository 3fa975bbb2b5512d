#include <cmath>
#include <nlohmann/json.hpp>

#include "compute/ground.hpp"
#include "compute/training.hpp"

namespace kernwerk::classify {
namespace {

using Json = nlohmann::json;

constexpr std::string_view format_name = "kernwerk-classify-model";
constexpr int format_version = 2;

/// The library would wrap or truncate a number that the type does not hold.
template <class T>
T number(const Json& json) {
  const double value = json;
  using Limits = std::numeric_limits<T>;
  if (value < static_cast<double>(Limits::lowest()) || value > static_cast<double>(Limits::max()) ||
      (Limits::is_integer && value != std::floor(value))) {
    refuse("the number {} is out of range", value);
  }
  return json.get<T>();
}

const Json::array_t& list(const Json& json, const char* key) {
  return json.at(key).get_ref<const Json::array_t&>();
}

template <class T>
std::vector<T> numbers(const Json& json, const char* key) {
  std::vector<T> values;
  for (const Json& item : list(json, key)) values.push_back(number<T>(item));
  return values;
}

Schema read_schema(const Json& json) {
  Schema schema{.bands_in_source = number<std::size_t>(json.at("bands_in_source")),
                .text_labels = json.at("text_labels")};
  for (const Json& band : list(json, "bands")) {
    schema.bands.push_back({band.at("name"), number<std::size_t>(band.at("number")), band.at("scale"),
                            band.at("offset"), band.at("least"), band.at("greatest"),
                            band.value("sensor", "")});
  }
  for (const Json& item : list(json, "classes")) {
    schema.classes.push_back({number<std::int32_t>(item.at("code")), item.at("name")});
    if (!item.contains("colour")) continue;
    const std::vector<std::uint8_t> colour = numbers<std::uint8_t>(item, "colour");
    if (colour.size() != 3) refuse("a colour is not red, green and blue");
    schema.classes.back().colour = {colour[0], colour[1], colour[2]};
  }
  return schema;
}

TrainOptions read_options(const std::string& method, const Json& json) {
  const auto* known = std::ranges::find(method_names, method);
  if (known == method_names.end()) refuse("there is no method '{}'", method);
  const auto count = [&](const char* key) { return number<std::uint64_t>(json.at(key)); };
  return {static_cast<Method>(known - method_names.begin()),
          numbers<double>(json, "priors"),
          json.at("regularisation"),
          json.at("reject"),
          count("k"),
          count("trees"),
          count("max_depth"),
          count("min_leaf"),
          count("seed"),
          json.value("standardise", false)};
}

/// JSON has no NaN, so a nodata value of "none" is that word.
Json exclusions_json(const Exclusions& exclusions) {
  Json json{{"zero_is_data", exclusions.zero_is_data}};
  if (exclusions.nodata) {
    json["nodata"] = std::isfinite(*exclusions.nodata) ? Json(*exclusions.nodata) : Json("none");
    json["overruled"] = exclusions.overruled;
  }
  if (exclusions.mask_band == 0) return json;
  json["mask"] = {{"file", exclusions.mask},         {"image", exclusions.image},
                  {"band", exclusions.mask_band},    {"name", exclusions.mask_name},
                  {"clear", exclusions.clear},       {"bits", exclusions.mask_bits},
                  {"preset", exclusions.mask_preset}};
  return json;
}

Exclusions read_exclusions(const Json& json) {
  Exclusions exclusions{.zero_is_data = json.at("zero_is_data")};
  if (json.contains("nodata")) {
    exclusions.nodata = json["nodata"] == "none" ? std::nan("") : number<double>(json["nodata"]);
    exclusions.overruled = numbers<double>(json, "overruled");
  }
  if (!json.contains("mask")) return exclusions;
  const Json& mask = json["mask"];
  exclusions.mask = mask.at("file");
  exclusions.image = mask.at("image");
  exclusions.mask_band = number<std::uint32_t>(mask.at("band"));
  exclusions.mask_name = mask.at("name");
  for (const Json& range : list(mask, "clear"))
    exclusions.clear.push_back({number<double>(range.at(0)), number<double>(range.at(1))});
  exclusions.mask_bits = number<std::uint32_t>(mask.at("bits"));
  exclusions.mask_preset = mask.at("preset");
  return exclusions;
}

/// Children need no index: they are in the order of their parents.
std::vector<Node> read_tree(const Json& json) {
  const auto thresholds = numbers<float>(json, "thresholds");
  std::vector<Node> tree;
  std::uint32_t splits = 0;
  for (const std::int16_t entry : numbers<std::int16_t>(json, "nodes")) {
    if (entry >= 0 && splits == thresholds.size()) refuse("a tree lacks thresholds");
    tree.push_back(entry < 0 ? Node{.next = static_cast<std::uint32_t>(-1 - entry)}
                             : Node{entry, thresholds[splits], 1 + 2 * splits});
    splits += entry >= 0;
  }
  if (splits != thresholds.size()) refuse("a tree has more thresholds than splits");
  return tree;
}

Json tree_json(const std::vector<Node>& tree) {
  Json json{{"nodes", Json::array()}, {"thresholds", Json::array()}};
  Json &nodes = json["nodes"], &thresholds = json["thresholds"];
  for (const Node& node : tree) {
    nodes.push_back(node.band == Node::leaf ? -1 - static_cast<std::int32_t>(node.next) : node.band);
    if (node.band != Node::leaf) thresholds.push_back(node.threshold);
  }
  return json;
}

}  // namespace

std::string to_json(const Model& model) {
  check(model);
  // A line for each key, band, class and tree, so that names and colours are easy to edit.
  std::string text = "{";
  const auto dumped = [](const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
  };
  const auto add = [&](const char* key, const Json& value) {
    text += fmt::format("\n  \"{}\": {},", key, dumped(value));
  };
  const auto add_lines = [&](const char* key, const auto& items, const auto& convert) {
    text += fmt::format("\n  \"{}\": [", key);
    for (const auto& item : items)
      text += (&item == items.data() ? "\n    " : ",\n    ") + dumped(convert(item));
    text += "\n  ],";
  };
  const TrainOptions& options = model.options;
  add("format", format_name);
  add("version", format_version);
  add("method", method_names.at(static_cast<std::size_t>(options.method)));
  add("options", {{"priors", options.priors},
                  {"regularisation", options.regularisation},
                  {"reject", options.reject},
                  {"k", options.k},
                  {"trees", options.trees},
                  {"max_depth", options.max_depth},
                  {"min_leaf", options.min_leaf},
                  {"seed", options.seed},
                  {"standardise", options.standardise}});
  add_lines("bands", model.schema.bands, [](const Band& band) -> Json {
    return {{"name", band.name},     {"number", band.number}, {"scale", band.scale},
            {"offset", band.offset}, {"least", band.least},   {"greatest", band.greatest},
            {"sensor", band.sensor}};
  });
  add("bands_in_source", model.schema.bands_in_source);
  add_lines("classes", model.schema.classes, [](const Class& item) {
    Json json{{"code", item.code}, {"name", item.name}};
    if (item.colour) json["colour"] = *item.colour;
    return json;
  });
  add("text_labels", model.schema.text_labels);
  add("exclusions", exclusions_json(model.schema.exclusions));
  add("origins", model.origins);
  add("weights", model.weights);
  add("examples", model.examples);
  add("means", model.means);
  if (options.method == Method::ml) add("covariances", model.covariances);
  if (options.method == Method::knn) {
    add("neighbours", model.neighbours);
    add("neighbour_classes", model.neighbour_classes);
  }
  if (options.method == Method::forest) add_lines("trees", model.trees, tree_json);
  add("seen", model.seen);
  add("ground", ground_json(model.ground));
  text.back() = '\n';
  return text + "}\n";
}

Model model_from_json(std::string_view text) try {
  const Json json = Json::parse(text);
  if (!json.contains("format") || json["format"] != format_name) refuse("it is JSON of another kind");
  const int version = number<int>(json.at("version"));
  if (version < 1 || version > format_version) {
    fail(ErrorKind::unsupported, "the model is of version {}, and this kernwerk reads versions 1 to {}",
         version, format_version);
  }
  Model model{read_schema(json), read_options(json.at("method"), json.at("options")),
              numbers<double>(json, "means")};
  if (version == 1) {
    // It does not say whether a sample was all zeros, only whether one can have been.
    model.schema.exclusions.zero_is_data = std::ranges::all_of(
        model.schema.bands, [](const Band& band) { return band.least <= 0 && band.greatest >= 0; });
  } else {
    model.schema.exclusions = read_exclusions(json.at("exclusions"));
    model.origins = numbers<double>(json, "origins");
    model.weights = numbers<double>(json, "weights");
    model.examples = numbers<double>(json, "examples");
  }
  if (model.options.method == Method::ml) model.covariances = numbers<double>(json, "covariances");
  if (model.options.method == Method::knn) {
    model.neighbours = numbers<double>(json, "neighbours");
    model.neighbour_classes = numbers<std::uint8_t>(json, "neighbour_classes");
  }
  if (model.options.method == Method::forest) {
    for (const Json& tree : list(json, "trees")) model.trees.push_back(read_tree(tree));
  }
  model.seen = numbers<std::uint64_t>(json, "seen");
  if (json.contains("ground")) model.ground = read_ground(json["ground"]);
  check(model);
  return model;
} catch (const Json::exception& error) {
  const std::string_view message = error.what();
  fail(ErrorKind::io, "not a model, or a damaged one: {}", message.substr(message.find(']') + 2, 200));
} catch (const Error& error) {
  if (error.kind() != ErrorKind::invalid_argument) throw;
  fail(ErrorKind::io, "not a model, or a damaged one: {}", error.what());
}

}  // namespace kernwerk::classify

// The parameters that each variant can run with. Those in capitals are its kernel's macros.

#include <algorithm>

#include "algo/gemm/launch.hpp"

namespace kernwerk::gemm_parts {
namespace {

bool fits_group(const Device& device, int items) {
  const DeviceProperties& limits = device.properties();
  return static_cast<std::size_t>(items) <= std::min(limits.max_group_size, limits.max_group_extent[0]);
}

bool fits_locally(const Device& device, int bytes) {
  // CUDA allows more only as dynamic shared memory.
  const std::size_t limit = device.properties().local_memory_bytes;
  return static_cast<std::size_t>(bytes) <= std::min(limit, std::size_t{48} << 10);
}

TuningSpace tiled_space(const std::vector<int>& rows, const std::vector<int>& columns, int bytes) {
  return {{},
          {{"TILE_M", rows},
           {"TILE_N", columns},
           {"TILE_K", {8, 16, 32}},
           {"ITEM_M", {4, 8, 16}},
           {"ITEM_N", {4, 8, 16}}},
          [bytes](const Device& device, const Parameters& p) {
            const int m = p.at("TILE_M"), n = p.at("TILE_N"), k = p.at("TILE_K");
            const int sums = p.at("ITEM_M") * p.at("ITEM_N"), items = m * n / sums, run = 16 / bytes;
            return items >= 32 && fits_group(device, items) && sums * bytes <= 512 &&
                   k * std::min(m, n) >= items * run && k * (m + n) * bytes <= 256 * items &&
                   fits_locally(device, 2 * k * (m + n + 2 * run) * bytes);
          }};
}

bool fits_pipeline(const Device& device, const Parameters& p, int depth) {
  const bool has_ampere = capabilities_of(device).warp_products >= backend::WarpProducts::ampere;
  const int threads = threads_of(p);
  // Once the ring is free, each warp writes c through 1280 bytes of it, for which the least ring has room.
  return (p.at("TURING") != 0 ? p.at("STAGES") == 2 : has_ampere) && threads <= 256 &&
         threads >= std::max(p.at("TILE_M"), p.at("TILE_N")) &&
         pipeline_shared_bytes(p, depth) <= device.properties().local_memory_bytes;
}

TuningSpace warp_split_space() {
  return {
      {},
      {{"TILE_M", {64, 128}},
       {"TILE_N", {64, 128}},
       {"WARP_M", {32, 64}},
       {"WARP_N", {32}},
       {"STAGES", {2, 3, 4, 5}},
       {"TURING", {0, 1}}},
      [](const Device& device, const Parameters& p) { return fits_pipeline(device, p, split_step_depth); }};
}

TuningSpace warp_half_space() {
  return {{},
          {{"TILE_M", {128, 256}},
           {"TILE_N", {128, 256}},
           {"TILE_K", {32, 64}},
           {"WARP_M", {64}},
           {"WARP_N", {32, 64}},
           {"STAGES", {2, 3, 4, 5, 6}},
           {"TURING", {0, 1}}},
          [](const Device& device, const Parameters& p) { return fits_pipeline(device, p, p.at("TILE_K")); }};
}

TuningSpace double_space() {
  return {{},
          {{"TILE_M", {64, 128}},
           {"TILE_N", {64, 128}},
           {"WARP_M", {32, 64}},
           {"WARP_N", {32, 64}},
           {"STAGES", {3, 4}},
           {"RESIDENT", {1, 2, 3}}},
          [](const Device& device, const Parameters& p) {
            constexpr std::size_t room_for_writing = 20 << 10;
            const int per_warp = p.at("WARP_M") * p.at("WARP_N"), tile = p.at("TILE_M") * p.at("TILE_N");
            const std::size_t rings = double_shared_bytes(p) * static_cast<std::size_t>(p.at("RESIDENT"));
            return per_warp <= 2048 && tile >= 4 * per_warp && tile <= 8 * per_warp &&
                   tile * p.at("RESIDENT") <= 128 * 128 &&
                   rings + room_for_writing <= device.properties().local_memory_bytes;
          }};
}

TuningSpace make_space(Variant variant, Type type) {
  const int bytes = result_bytes(type);
  const auto always = [](const Device&, const Parameters&) { return true; };
  switch (variant) {
    case Variant::vector:
      return {{},
              {{"ITEMS", {1, 32, 64}}, {"ROWS", {1, 2, 4}}, {"UNROLL", {4, 8, 16, 32, 64}}},
              [](const Device& device, const Parameters& p) {
                return fits_group(device, p.at("ITEMS") * p.at("ROWS"));
              }};
    case Variant::packed:
      return {{},
              {{"VECTOR_BYTES", {16, 32, 64}},
               {"VECTORS", {2, 3, 4}},
               {"ROWS", {4, 6, 8, 12}},
               {"depth", {128, 256, 384, 512, 768, 1024}},
               {"block_kib", {128, 256, 384, 512, 768}}},
              [](const Device&, const Parameters& p) { return p.at("VECTORS") * p.at("ROWS") <= 24; }};
    case Variant::large:
      return tiled_space({64, 128}, {64, 128}, bytes);
    case Variant::medium:
      return tiled_space({64}, {32, 64}, bytes);
    case Variant::small:
      return tiled_space({32}, {32}, bytes);
    case Variant::narrow:
      return tiled_space({32, 64, 128}, {16}, bytes);
    case Variant::tensor_split:
      return {{}, {{"CLUSTER", {1, 2}}, {"STAGES", {2, 3}}}, always};
    case Variant::as_real:
      return {{}, {}, always};
    case Variant::tensor_half:
      return {{},
              {{"CLUSTER", {1, 2}}, {"STAGES", {3, 4, 6}}, {"TILE_N", {128, 256}}},
              [](const Device&, const Parameters& p) { return half_shared_bytes(p) <= hopper_shared_bytes; }};
    case Variant::warp_split:
      return warp_split_space();
    case Variant::warp_half:
      return warp_half_space();
    case Variant::warp_double: {
      TuningSpace space = double_space();
      space.choices["AMPERE"] = {1};
      return space;
    }
    case Variant::tensor_double:
      break;
  }
  return double_space();
}

}  // namespace

const TuningSpace& space_of(Variant variant, Type type) {
  static const auto& spaces = *[] {
    auto* all = new std::array<std::array<TuningSpace, type_names.size()>, variant_names.size()>;
    for (std::size_t v = 0; v < variant_names.size(); ++v) {
      for (std::size_t t = 0; t < type_names.size(); ++t) {
        (*all)[v][t] = make_space(static_cast<Variant>(v), static_cast<Type>(t));
        (*all)[v][t].name = "gemm." + std::string{variant_names[v]} + '.' + std::string{type_names[t]};
      }
    }
    return all;
  }();
  // Away from tensor cores, 16-bit operands become floats at once.
  if (is_half(type)) type = uses_tensor_cores(variant) ? Type::f16 : Type::f32;
  return spaces[static_cast<std::size_t>(variant)][static_cast<std::size_t>(type)];
}

}  // namespace kernwerk::gemm_parts

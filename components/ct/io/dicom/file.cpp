#include "file.hpp"

#include <fmt/core.h>
#include <gdcmImageReader.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "../../compute/vectors.hpp"
#include "../stream.hpp"
#include "elements.hpp"

namespace kernwerk::ct {
namespace {

using gdcm::DataSet;
using gdcm::Tag;

const Tag stored_class{0x0002, 0x0002};
const Tag image_type{0x0008, 0x0008}, sop_class{0x0008, 0x0016}, modality{0x0008, 0x0060};
const Tag slice_thickness{0x0018, 0x0050}, convolution_kernel{0x0018, 0x1210};
const Tag study_uid{0x0020, 0x000d}, series_uid{0x0020, 0x000e}, series_number{0x0020, 0x0011};
const Tag position{0x0020, 0x0032}, orientation{0x0020, 0x0037};
const Tag samples_per_pixel{0x0028, 0x0002}, frame_count{0x0028, 0x0008}, rows{0x0028, 0x0010},
    columns{0x0028, 0x0011};
const Tag pixel_spacing{0x0028, 0x0030}, padding_value{0x0028, 0x0120}, padding_limit{0x0028, 0x0121};
const Tag intercept{0x0028, 0x1052}, slope{0x0028, 0x1053}, rescale_type{0x0028, 0x1054},
    modality_table{0x0028, 0x3000};
const Tag shared_groups{0x5200, 0x9229}, frame_groups{0x5200, 0x9230};
const Tag position_group{0x0020, 0x9113}, orientation_group{0x0020, 0x9116};
const Tag measures_group{0x0028, 0x9110}, rescale_group{0x0028, 0x9145};
const Tag pixel_data{0x7fe0, 0x0010};

/// Of a decimal or an integer string.
std::vector<double> numbers_of(const DataSet& set, const Tag& tag) {
  std::vector<double> numbers;
  std::istringstream list{text_of(set, tag)};
  for (std::string word; std::getline(list, word, '\\');) {
    word.erase(word.find_last_not_of(' ') + 1).erase(0, word.find_first_not_of(" +"));
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), numbers.emplace_back());
    if (error != std::errc{} || end != word.data() + word.size() || !std::isfinite(numbers.back())) {
      refuse("its element " + tag.PrintAsPipeSeparatedString() + " is not a number");
    }
  }
  return numbers;
}

/// An enhanced file keeps a frame's elements in functional groups: its own, or those that all frames share.
class Frames {
 public:
  explicit Frames(const DataSet& set)
      : set_{set}, own_{items_of(set, frame_groups)}, shared_{items_of(set, shared_groups)} {
    const std::vector<double> count = numbers_of(set, frame_count);
    if (!count.empty() && count[0] > 1) count_ = static_cast<std::size_t>(std::min(count[0], 1e9));
    if (!own_.empty() && own_.size() != count_) refuse(cut_short);
  }

  std::size_t count() const { return count_; }
  bool each_has_a_place() const { return count_ == 1 || !own_.empty(); }

  /// What `read` makes of the data set that has the frame's element.
  template <class Read>
  auto element(std::size_t frame, const Tag& group, const Tag& tag, Read read) const {
    for (const DataSet* groups :
         {own_.empty() ? nullptr : &own_[frame], shared_.empty() ? nullptr : &shared_[0], &set_}) {
      if (!groups) continue;
      for (const DataSet& item : items_of(*groups, group)) {
        if (item.FindDataElement(tag)) return read(item, tag);
      }
    }
    return read(set_, tag);
  }

  std::vector<double> numbers(std::size_t frame, const Tag& group, const Tag& tag) const {
    return element(frame, group, tag, numbers_of);
  }

  double number(std::size_t frame, const Tag& group, const Tag& tag, double usual) const {
    const std::vector<double> found = numbers(frame, group, tag);
    return found.empty() ? usual : found[0];
  }

 private:
  const DataSet& set_;
  std::vector<DataSet> own_, shared_;
  std::size_t count_ = 1;
};

template <class Number>
std::string binary_text(const DataSet& set, const Tag& tag) {
  const std::optional<Number> number = binary_of<Number>(set, tag);
  return number ? fmt::format("{}", *number) : "";
}

/// The text is for messages, so it keeps no control characters.
ShortText shortened(std::string_view text) {
  ShortText kept{};
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  std::ranges::transform(text.substr(0, kept.size() - 1), kept.begin(),
                         [](char c) { return c >= ' ' && c <= '~' ? c : '?'; });
  return kept;
}

/// In the order of `trait_names`. Where there are two elements, the first is that of enhanced files.
std::array<ShortText, trait_names.size()> traits_of(const DataSet& set, const Frames& frames,
                                                    std::size_t frame) {
  const auto get = [&](const Tag& group, const Tag& tag, auto read, const Tag& other = {}) {
    const std::string text = frames.element(frame, group, tag, read);
    return shortened(text.empty() && other != Tag{} ? text_of(set, other) : text);
  };
  const Tag content_group{0x0020, 0x9111};
  return {get({0x0018, 0x9118}, {0x0020, 0x9241}, binary_text<float>),
          get({0x0020, 0x9253}, {0x0020, 0x9245}, binary_text<float>),
          get(content_group, {0x0020, 0x9128}, binary_text<std::uint32_t>, {0x0020, 0x0100}),
          get({0x0018, 0x9114}, {0x0018, 0x9082}, binary_text<double>, {0x0018, 0x0081}),
          shortened(text_of(set, {0x0018, 0x0086})),
          get({0x0018, 0x9325}, {0x0018, 0x0060}, text_of),
          get({0x0018, 0x9364}, {0x0018, 0x937c}, binary_text<double>),
          get({0x0018, 0x9314}, convolution_kernel, text_of),
          get({0x0018, 0x9329}, {0x0008, 0x9007}, text_of, image_type),
          get(content_group, {0x0020, 0x9156}, binary_text<std::uint16_t>, {0x0020, 0x0012}),
          shortened(text_of(set, {0x0008, 0x0032}))};
}

/// Converters give CT the modality "OT" and the type "US", for unspecified, so only the values can judge
/// those.
std::string other_quantity_of(const DataSet& set, const std::string& type) {
  const std::string kind = text_of(set, modality);
  for (const char* other : {"MR", "PT", "NM", "US", "SEG", "RTDOSE"}) {
    if (kind == other) return "not CT, but of modality " + kind;
  }
  for (const char* other : {"MGML", "Z_EFF", "ED", "EDW", "PCT"}) {
    if (type == other) return "a map of rescale type " + type;
  }
  return {};
}

/// Whether the file is deflated. If it is, it is checked first, since GDCM reads a cut one without end.
bool check_if_deflated(const std::filesystem::path& path) {
  constexpr std::string_view meta_length{"DICM\2\0\0\0UL\4\0", 12};
  constexpr std::size_t preamble = 128;
  std::uint32_t bytes = 0;
  Stream stream{path};
  if (!stream.read_up_to(preamble + meta_length.size()).ends_with(meta_length)) return false;
  stream.read(&bytes, sizeof bytes);
  const std::string meta = stream.read_up_to(std::min(bytes, 1U << 16));
  if (meta.find("1.2.840.10008.1.2.1.99") == std::string::npos) return false;
  stream.decompress(true);
  stream.finish();
  return true;
}

void check_whole(const std::filesystem::path& path, const gdcm::File& file, const WatchedFile& watched) {
  if (watched.ran_out()) refuse("it is cut short");
  const gdcm::DataElement& last = *file.GetDataSet().GetDES().rbegin();
  if (last.GetTag() == pixel_data && last.GetSequenceOfFragments()) {
    constexpr std::string_view delimiter{"\xfe\xff\xdd\xe0\0\0\0\0", 8};
    Stream stream{path};
    stream.skip(stream.room() - delimiter.size());
    if (stream.read_up_to(delimiter.size()) != delimiter) refuse("it is cut short");
  }
}

/// Whether the file's class is one that has pixels, or is not given.
bool should_have_pixels(const gdcm::File& file) {
  std::string uid = text_of(file.GetHeader(), stored_class);
  if (uid.empty()) uid = text_of(file.GetDataSet(), sop_class);
  const auto type = gdcm::MediaStorage::GetMSType(uid.c_str());
  return uid.empty() || (type != gdcm::MediaStorage::MS_END && gdcm::MediaStorage::IsImage(type));
}

/// Whatever lies in the bits above the stored ones is no part of the value.
std::int64_t stored_value(const char* pixel, const gdcm::PixelFormat& format) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t bits = 0;
  std::memcpy(&bits, pixel, format.GetPixelSize());
  const int unused = 64 - format.GetBitsStored();
  return format.GetPixelRepresentation() ? static_cast<std::int64_t>(bits << unused) >> unused
                                         : static_cast<std::int64_t>(bits << unused >> unused);
}

/// The least and the largest stored value that stands for "outside the scan"; the other way round if none
/// does.
std::pair<std::int64_t, std::int64_t> padding_of(const DataSet& set, const gdcm::PixelFormat& format) {
  const auto first = binary_of<std::uint16_t>(set, padding_value);
  if (!first) return {1, 0};
  const auto value = [&](std::uint16_t bits) -> std::int64_t {
    return format.GetPixelRepresentation() ? static_cast<std::int16_t>(bits) : bits;
  };
  return std::minmax({value(*first), value(binary_of<std::uint16_t>(set, padding_limit).value_or(*first))});
}

template <class T>
std::string_view as_bytes(const T* values, std::size_t count) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

}  // namespace

void send_slices(const std::filesystem::path& file, const Send& send) {
  const bool deflated = check_if_deflated(file);
  WatchedFile watched{file};
  std::istream stream{&watched};
  gdcm::Reader reader;
  reader.SetStream(stream);
  if (!reader.ReadUpToTag(pixel_data, {pixel_data})) refuse(cut_short);
  const DataSet& set = reader.GetFile().GetDataSet();
  const bool has_pixels = should_have_pixels(reader.GetFile());
  Slice slice{.columns = binary_of<std::uint16_t>(set, columns).value_or(0),
              .rows = binary_of<std::uint16_t>(set, rows).value_or(0)};
  if (slice.rows * slice.columns == 0) return has_pixels ? refuse(cut_short) : void();
  // A file that ends before its pixels would look like an image of another kind.
  if (has_pixels && !deflated && (watched.ran_out() || stream.eof())) refuse("it is cut short");

  const std::string series = text_of(set, series_uid), number = text_of(set, series_number);
  slice.series_hash = std::hash<std::string>{}(series.empty() ? text_of(set, study_uid) + '/' + number + '/' +
                                                                    text_of(set, convolution_kernel) + '/' +
                                                                    text_of(set, image_type)
                                                              : series);
  slice.series_number = Size{std::max(0, std::atoi(number.c_str()))};
  slice.scout = text_of(set, image_type).find("LOCALIZER") != std::string::npos;
  slice.padded = set.FindDataElement(padding_value);
  const Frames frames{set};
  if (!frames.each_has_a_place() || binary_of<std::uint16_t>(set, samples_per_pixel).value_or(1) != 1) {
    return send(as_bytes(&slice, 1));
  }
  for (; slice.frame < frames.count(); ++slice.frame) {
    const auto place = frames.numbers(slice.frame, position_group, position);
    const auto axes = frames.numbers(slice.frame, orientation_group, orientation);
    const auto spacing = frames.numbers(slice.frame, measures_group, pixel_spacing);
    slice.placed = place.size() == 3 && axes.size() == 6 && spacing.size() == 2;
    if (slice.placed) {
      slice.position = {place[0], place[1], place[2]};
      // The spacing of the rows comes first.
      slice.across = spacing[1] * unit({axes[0], axes[1], axes[2]});
      slice.down = spacing[0] * unit({axes[3], axes[4], axes[5]});
      slice.traits = traits_of(set, frames, slice.frame);
      slice.other_quantity = shortened(
          other_quantity_of(set, frames.element(slice.frame, rescale_group, rescale_type, text_of)));
      slice.thickness = frames.number(slice.frame, measures_group, slice_thickness, 1);
      if (!span_space({slice.across, slice.down, cross(slice.across, slice.down)}))
        refuse("its orientation or spacing is damaged");
    }
    send(as_bytes(&slice, 1));
  }
}

void send_pixels(const std::filesystem::path& file, const Rescale& rescale, const Send& send) {
  const bool deflated = check_if_deflated(file);
  WatchedFile watched{file};
  std::istream stream{&watched};
  gdcm::ImageReader reader;
  reader.SetStream(stream);
  if (!reader.Read()) refuse(cut_short);
  if (!deflated) check_whole(file, reader.GetFile(), watched);
  const DataSet& set = reader.GetFile().GetDataSet();
  if (set.FindDataElement(modality_table) && !set.FindDataElement(slope))
    refuse("it rescales its values by a table");
  const gdcm::Image& image = reader.GetImage();
  const Frames frames{set};
  std::vector<char> stored(image.GetBufferLength());
  const bool plain = !set.GetDataElement(pixel_data).GetSequenceOfFragments();
  if (plain && bytes_of(set, pixel_data).size() < stored.size()) refuse("it has too few pixels");
  if (!image.GetBuffer(stored.data()))
    refuse("its pixels are damaged, or compressed in a way that GDCM cannot read");

  const gdcm::PixelFormat& format = image.GetPixelFormat();
  const std::size_t count = std::size_t{image.GetColumns()} * image.GetRows(), bytes = format.GetPixelSize();
  if (stored.size() != count * frames.count() * bytes || bytes > 4 || format.GetBitsStored() == 0 ||
      image.GetColumns() != binary_of<std::uint16_t>(set, columns)) {
    refuse("its pixels do not match its header");
  }
  const auto [least_padding, most_padding] = padding_of(set, format);
  std::vector<float> hounsfield(count);
  for (std::size_t frame = 0; frame < frames.count(); ++frame) {
    const double factor = rescale.slope * frames.number(frame, rescale_group, slope, 1);
    const double offset =
        rescale.slope * frames.number(frame, rescale_group, intercept, 0) + rescale.intercept;
    if (factor == 0 || std::abs(factor) + std::abs(offset) > 1e20) refuse("its rescaling is damaged");
    for (std::size_t n = 0; n < count; ++n) {
      const std::int64_t value = stored_value(&stored[(frame * count + n) * bytes], format);
      const bool padding = value >= least_padding && value <= most_padding;
      hounsfield[n] = padding ? air : static_cast<float>(static_cast<double>(value) * factor + offset);
    }
    send(as_bytes(hounsfield.data(), count));
  }
}

}  // namespace kernwerk::ct

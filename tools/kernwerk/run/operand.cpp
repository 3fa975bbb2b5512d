#include "run/operand.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>

#include "run/words.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace kernwerk::command {
namespace {

HostArray read_npy(const std::string& path) { return tools::parse_npy(read_file(path), path); }

using lang::ImageKind;
using lang::ParameterKind;

/// Copies each run of `from` bytes to the start of a run of `to` bytes.
std::string restride(const std::string& bytes, std::size_t from, std::size_t to) {
  std::string result(bytes.size() / from * to, '\0');
  for (std::size_t i = 0; i < bytes.size() / from; ++i) {
    std::memcpy(&result[i * to], &bytes[i * from], std::min(from, to));
  }
  return result;
}

detail::ElementType scalars(Scalar scalar) { return {scalar, 1, size_of(scalar)}; }

/// Scalars from one element to the next.
std::size_t stride_of(const detail::ElementType& element, Scalar scalar) {
  return element.size / size_of(scalar);
}

ChannelType channel_type(Scalar scalar, bool is_picture) {
  if (is_picture) return scalar == Scalar::u16 ? ChannelType::unorm16 : ChannelType::unorm8;
  const std::map<Scalar, ChannelType> types{
      {Scalar::u8, ChannelType::uint8},    {Scalar::u16, ChannelType::uint16},
      {Scalar::u32, ChannelType::uint32},  {Scalar::i8, ChannelType::int8},
      {Scalar::i16, ChannelType::int16},   {Scalar::i32, ChannelType::int32},
      {Scalar::f16, ChannelType::float16}, {Scalar::f32, ChannelType::float32}};
  if (!types.contains(scalar))
    fail(ErrorKind::invalid_argument, "an image cannot hold {}", numpy_name(scalar));
  return types.at(scalar);
}

Image make_image(const Context& context, ImageKind kind, ImageFormat format, const Shape& pixels) {
  switch (kind) {
    case ImageKind::d1:
      return {context, format, {pixels[0]}};
    case ImageKind::d2:
      return {context, format, {pixels[1], pixels[0]}};
    case ImageKind::d3:
      return {context, format, {pixels[2], pixels[1], pixels[0]}};
    case ImageKind::d1_array:
      return {context, format, {pixels[1]}, {.layers = pixels[0]}};
    case ImageKind::d2_array:
      return {context, format, {pixels[2], pixels[1]}, {.layers = pixels[0]}};
    default:
      fail(ErrorKind::unsupported, "an image1d_buffer_t needs host code");
  }
}

/// Finding out after a long kernel would waste it.
void require_writable(const std::string& path) {
  const std::filesystem::path folder = std::filesystem::absolute(file_behind_links(path)).parent_path();
  if (access(folder.c_str(), W_OK) != 0)
    fail(ErrorKind::io, "cannot write {}: {}", path, std::strerror(errno));
  if (std::filesystem::is_directory(path)) fail(ErrorKind::io, "cannot write {}: it is a folder", path);
}

bool names_array(const std::string& path) { return is_npy(path) || is_picture(path); }

}  // namespace

Operand::Operand(lang::Parameter parameter, const std::string& word)
    : parameter_{std::move(parameter)}, element_{parameter_.element} {
  const auto after = [&](std::string_view prefix) { return word.substr(prefix.size()); };
  const ParameterKind kind = parameter_.kind;
  const bool writes = word.starts_with("out=") || word.starts_with("inout=");
  const bool opaque_pointer =
      kind == ParameterKind::opaque && element_.size == sizeof(void*) && (writes || names_array(word));

  if (kind == ParameterKind::local_pointer) {
    if (!word.starts_with("local=")) fail(ErrorKind::invalid_argument, "give local=COUNT, not '{}'", word);
    role_ = Role::local;
    argument_ =
        Argument::raw_local(product({parse_count(after("local="))}, std::max<std::size_t>(element_.size, 1)));
  } else if (kind == ParameterKind::sampler) {
    if (!word.starts_with("sampler="))
      fail(ErrorKind::invalid_argument, "give sampler=WORD,..., not '{}'", word);
    role_ = Role::sampler;
    argument_ = parse_sampler(after("sampler="));
  } else if (kind == ParameterKind::value || (kind == ParameterKind::opaque && !opaque_pointer)) {
    role_ = Role::value;
    parse_value_word(word);
    argument_ = Argument::raw_value(std::as_bytes(std::span{array_.bytes}));
  } else {
    if (opaque_pointer) element_ = {};
    if (writes && (parameter_.read_only || kind == ParameterKind::constant_pointer)) {
      fail(ErrorKind::invalid_argument, "the kernel only reads it, so '{}' would get no result", word);
    }
    if (word.starts_with("out=")) {
      parse_output(after("out="));
      return;
    }
    role_ = writes ? Role::in_out : Role::input;
    path_ = writes ? after("inout=") : word;
    if (!names_array(path_)) {
      fail(ErrorKind::invalid_argument, "give a .npy, PNG or JPEG file, out=FILE or inout=FILE, not '{}'",
           word);
    }
    is_image() ? load_image() : load_buffer();
  }
}

void Operand::parse_value_word(const std::string& word) {
  const bool opaque = parameter_.kind == ParameterKind::opaque;
  if (!is_npy(word) || word.starts_with("out=") || word.starts_with("inout=")) {
    if (opaque) element_ = type_by_spelling(word, element_.size);
    array_.bytes = parse_value(word, element_);
    return;
  }
  array_ = read_npy(word);
  const bool typed = element_.scalar != Scalar::none;
  const std::size_t size = typed ? element_.lanes * size_of(element_.scalar) : element_.size;
  if ((typed && array_.scalar != element_.scalar) || array_.bytes.size() != size) {
    fail(ErrorKind::invalid_argument, "it takes one value of {} bytes, and {} holds {} bytes of {}", size,
         word, array_.bytes.size(), numpy_name(array_.scalar));
  }
  array_.bytes.resize(element_.size);
}

void Operand::parse_output(const std::string& text) {
  role_ = Role::output;
  const std::size_t comma = names_array(text) ? std::string::npos : text.rfind(',');
  path_ = text.substr(0, comma);
  if (!names_array(path_)) {
    fail(ErrorKind::invalid_argument, "'{}' is not FILE[,SHAPE] with a .npy, .png or .jpg file", text);
  }
  if (comma == std::string::npos) return;
  Shape shape = parse_lengths(text.substr(comma + 1));
  // A picture's third length counts its channels, which are its fastest axis.
  std::reverse(shape.begin(), is_picture(path_) && shape.size() == 3 ? shape.end() - 1 : shape.end());
  given_shape_ = shape;
}

void Operand::load_buffer() {
  const bool picture = is_picture(path_);
  array_ = picture ? read_picture(path_, element_.scalar, element_.lanes > 1 ? element_.lanes : 0)
                   : read_npy(path_);
  const bool bool_as_byte = array_.scalar == Scalar::boolean && element_.scalar == Scalar::u8;
  if (element_.scalar != Scalar::none && element_.scalar != array_.scalar && !bool_as_byte) {
    fail(ErrorKind::invalid_argument, "{} holds {}, not {}", path_, numpy_name(array_.scalar),
         numpy_name(element_.scalar));
  }
  if (element_.size == 0) element_ = scalars(array_.scalar);

  elements_ = array_.shape;
  const std::size_t stride = stride_of(element_, array_.scalar);
  const std::size_t last = elements_.empty() ? 1 : elements_.back();
  if (element_.lanes == 3) require_clear_padding();
  padded_ = element_.lanes == 3 && stride == 4 && last == 3;
  if (!padded_ && array_.bytes.size() % element_.size != 0) {
    fail(ErrorKind::invalid_argument, "the {} bytes of {} are no whole number of {}-byte elements",
         array_.bytes.size(), path_, element_.size);
  }
  if (picture) {
    elements_.resize(2);
  } else if (padded_ || (stride > 1 && last == stride)) {
    elements_.pop_back();
  } else if (stride > 0 && last % stride == 0 && !elements_.empty()) {
    elements_.back() /= stride;
  } else {
    elements_ = {array_.bytes.size() / element_.size};
  }
}

/// A 3-vector takes the room of four values in OpenCL C, and of three in CUDA C++. A file may hold either.
void Operand::require_clear_padding() const {
  const Shape& shape = array_.shape;
  const std::size_t last = shape.empty() ? 1 : shape.back(), values = product(shape);
  if (last == 3 || values == 0) return;
  const bool has_padding = stride_of(element_, array_.scalar) == 4;
  if (has_padding && last != 4) {
    fail(ErrorKind::invalid_argument,
         "on the device each 3-vector is padded to 4 values, and the shape of {}, ({}), does not say whether "
         "its "
         "{} values include that padding: save it as (n, 3) if they do not, or as (n, 4) if they do",
         path_, fmt::to_string(fmt::join(shape, ", ")), values);
  }
  if (!has_padding && last == 4) {
    fail(ErrorKind::invalid_argument,
         "a 3-vector of CUDA C++ has no padding, but the last axis of {} has 4 values: save it as (n, 3)",
         path_);
  }
}

std::size_t Operand::image_axes() const {
  if (parameter_.image == ImageKind::d1 || parameter_.image == ImageKind::d1_buffer) return 1;
  return parameter_.image == ImageKind::d3 || parameter_.image == ImageKind::d2_array ? 3 : 2;
}

void Operand::load_image() {
  if (role_ == Role::input && !parameter_.read_only) {
    fail(ErrorKind::invalid_argument, "the kernel writes this image: give out=FILE or inout=FILE");
  }
  array_ = is_picture(path_) ? read_picture(path_, Scalar::none, 4) : read_npy(path_);
  elements_ = array_.shape;
  const bool has_channels = elements_.size() == image_axes() + 1;
  if (has_channels && (elements_.back() == 1 || elements_.back() == 2 || elements_.back() == 4)) {
    elements_.pop_back();
  }
  if (elements_.size() != image_axes() || (is_picture(path_) && !has_channels)) {
    fail(ErrorKind::invalid_argument,
         "{} must have {} axes of pixels, and may have one of 1, 2 or 4 channels", path_, image_axes());
  }
}

void Operand::shape_output(const Operand* first_input, const Shape& range) {
  elements_ = given_shape_.value_or(first_input ? first_input->elements_ : range);
  std::size_t lanes = element_.lanes;
  if (is_image()) {
    if (elements_.size() != image_axes()) {
      fail(ErrorKind::invalid_argument, "give out={},SHAPE with {} lengths", path_, image_axes());
    }
    const bool like_input = first_input && first_input->is_image() && !is_picture(first_input->path_);
    array_.scalar = is_picture(path_) ? Scalar::u8 : like_input ? first_input->array_.scalar : Scalar::f32;
    lanes = like_input && !is_picture(path_) && first_input->elements_ == first_input->array_.shape ? 1 : 4;
  } else if (element_.size == 0) {
    if (!first_input)
      fail(ErrorKind::invalid_argument, "its type is unknown; give inout=FILE of the right one");
    element_ = scalars(array_.scalar = first_input->array_.scalar);
  } else if (element_.scalar == Scalar::none) {
    lanes = element_.size;  // A struct is saved as its bytes.
  } else {
    array_.scalar = element_.scalar;
    padded_ = lanes == 3 && stride_of(element_, array_.scalar) == 4;
  }

  array_.shape = elements_;
  if (lanes > 1) array_.shape.push_back(lanes);
  const bool same_layout = !given_shape_ && first_input && !is_image() && !first_input->is_image() &&
                           first_input->element_.lanes == lanes && lanes != 3 &&
                           first_input->element_.scalar != Scalar::none;
  if (same_layout) {
    array_.shape = first_input->array_.shape;
    array_.complex = first_input->array_.complex && first_input->array_.scalar == array_.scalar;
  }
}

void Operand::complete(const Operand* first_input, const Shape& range) {
  if (role_ == Role::output) shape_output(first_input, range);
  if (!is_output()) return;
  if (is_picture(path_)) require_picture(path_, array_);
  if (is_picture(path_) && is_input()) require_no_loss(path_, array_);
  require_writable(path_);
}

const Argument& Operand::upload(const Queue& queue) {
  if (!is_input() && !is_output()) return argument_;

  const std::size_t scalar_size = size_of(array_.scalar);
  if (is_image()) {
    const int channels = array_.shape == elements_ ? 1 : static_cast<int>(array_.shape.back());
    const ImageFormat format{channel_type(array_.scalar, is_picture(path_)), channels};
    const Image& image = image_.emplace(make_image(queue.context(), parameter_.image, format, elements_));
    if (is_input()) detail::transfer(queue, host_place(), detail::place(image), {}, true);
    return argument_ = image;
  }
  const std::size_t packed_size = padded_ ? 3 * scalar_size : element_.size;
  const std::size_t count = product(array_.shape, scalar_size) / packed_size;
  if (padded_) array_.bytes = restride(array_.bytes, packed_size, element_.size);
  region_ = detail::allocate(queue.context(), detail::MemoryKind::device, element_, count, !is_input(),
                             is_input() ? array_.bytes.data() : nullptr);
  array_.bytes = std::string{};
  return argument_ = region_;
}

detail::Place Operand::host_place() {
  return {.host = array_.bytes.data(),
          .host_bytes = array_.bytes.size(),
          .element = image_ ? scalars(array_.scalar) : element_};
}

detail::Place Operand::on_host() {
  array_.bytes.resize(product(array_.shape, size_of(array_.scalar)));
  return host_place();
}

void Operand::download(const Queue& queue) {
  const std::size_t scalar_size = size_of(array_.scalar);
  array_.bytes.resize(image_ ? product(array_.shape, scalar_size) : region_.bytes);
  detail::transfer(queue, image_ ? detail::place(*image_) : detail::place(region_), host_place(), {}, true);
  if (padded_) array_.bytes = restride(array_.bytes, element_.size, 3 * scalar_size);
}

void Operand::save() const {
  if (is_picture(path_)) return write_picture(path_, array_);
  replace_file(path_, tools::npy_header(array_) + array_.bytes);
}

}  // namespace kernwerk::command

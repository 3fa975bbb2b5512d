#include "backend/cuda/cubin.hpp"

#include <cxxabi.h>
#include <elf.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "support/fail.hpp"

namespace kernwerk::backend::cuda {
namespace {

class ElfReader {
 public:
  ElfReader(std::string_view bytes, std::string_view file_name) : bytes_{bytes}, file_name_{file_name} {}

  std::string_view slice(std::size_t offset, std::size_t size) const {
    if (offset > bytes_.size() || size > bytes_.size() - offset) damaged();
    return bytes_.substr(offset, size);
  }

  template <class T>
  std::vector<T> table(std::size_t offset, std::size_t count) const {
    const std::string_view bytes = slice(offset, count * sizeof(T));
    std::vector<T> entries(count);
    if (count > 0) std::memcpy(entries.data(), bytes.data(), bytes.size());
    return entries;
  }

  std::string text(const std::vector<Elf64_Shdr>& sections, std::size_t section, std::size_t offset) const {
    if (section >= sections.size() || offset >= sections[section].sh_size) damaged();
    const std::string_view rest =
        slice(sections[section].sh_offset, sections[section].sh_size).substr(offset);
    return std::string{rest.substr(0, rest.find('\0'))};
  }

 private:
  [[noreturn]] void damaged() const { fail(ErrorKind::build, "{} is cut short or damaged", file_name_); }

  std::string_view bytes_;
  std::string_view file_name_;
};

/// "void f<int>(int*)" becomes "f<int>".
std::string source_name(const std::string& mangled) {
  std::string name = demangle(mangled);
  if (name.ends_with(')')) {
    std::size_t position = name.size();
    for (int depth = 0; position-- > 0;) {
      depth += (name[position] == ')') - (name[position] == '(');
      if (depth == 0) break;
    }
    name.resize(std::min(position, name.size()));
  }
  if (name.starts_with("void ")) name.erase(0, 5);
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(anonymous)) != std::string::npos;)
    name.erase(at, anonymous.size());
  return name;
}

}  // namespace

bool is_cubin(std::string_view code) { return code.starts_with(ELFMAG); }

std::string demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const auto release = [](char* text) { std::free(text); };
  const std::unique_ptr<char, decltype(release)> text{
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), release};
  return text ? text.get() : symbol;
}

std::vector<Symbol> read_symbols(std::string_view cubin, std::string_view file_name) {
  constexpr unsigned char entry_point = 0x10, cuda_object = 13;
  if (!is_cubin(cubin)) fail(ErrorKind::build, "{} is not a cubin", file_name);
  const ElfReader elf{cubin, file_name};
  const auto header = elf.table<Elf64_Ehdr>(0, 1).front();
  if (header.e_machine != EM_CUDA) fail(ErrorKind::build, "{} is not a cubin", file_name);
  elf.table<Elf64_Phdr>(header.e_phoff, header.e_phnum);
  const auto sections = elf.table<Elf64_Shdr>(header.e_shoff, header.e_shnum);

  const auto patched = [&](std::size_t index) {
    return std::ranges::any_of(sections, [&](const Elf64_Shdr& section) {
      return (section.sh_type == SHT_REL || section.sh_type == SHT_RELA) && section.sh_info == index &&
             section.sh_size > 0;
    });
  };
  std::vector<Symbol> symbols;
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type == SHT_PROGBITS) elf.slice(section.sh_offset, section.sh_size);
    if (section.sh_type != SHT_SYMTAB) continue;
    for (const Elf64_Sym& entry :
         elf.table<Elf64_Sym>(section.sh_offset, section.sh_size / sizeof(Elf64_Sym))) {
      if (entry.st_shndx == SHN_UNDEF || entry.st_shndx >= sections.size()) continue;
      const std::string mangled = elf.text(sections, section.sh_link, entry.st_name);
      const std::string home = elf.text(sections, header.e_shstrndx, sections[entry.st_shndx].sh_name);
      const int type = ELF64_ST_TYPE(entry.st_info);
      // The compiler's own string literals and tables start with these.
      const bool data = (type == STT_OBJECT || type == cuda_object) && !mangled.starts_with('$') &&
                        !mangled.starts_with("__");
      if (type == STT_FUNC && (entry.st_other & entry_point)) {
        symbols.push_back({Symbol::Kind::kernel, mangled, source_name(mangled)});
      } else if (data && home.starts_with(".nv.global")) {
        symbols.push_back({Symbol::Kind::variable, mangled, source_name(mangled), patched(entry.st_shndx)});
      } else if (data && home == ".nv.constant3") {
        symbols.push_back({Symbol::Kind::constant, mangled, source_name(mangled), patched(entry.st_shndx)});
      }
    }
  }
  return symbols;
}

}  // namespace kernwerk::backend::cuda

// Appended to CUDA C++ programs. Asking for the symbol of an instance of `report` makes the compiler spell
// out types and sizes in a mangled name, which the host reads without running anything.
namespace kw_probe {

template <class KwT, class = void>
struct SizeOf {
  static constexpr unsigned long value = 0;
};
template <class KwT>
struct SizeOf<KwT, decltype(void(sizeof(KwT)))> {
  static constexpr unsigned long value = sizeof(KwT);
};

// A type without its qualifiers, array bounds and enumerators.
template <class KwT, bool = __is_enum(KwT)>
struct Bare {
  using Type = KwT;
};
template <class KwT>
struct Bare<KwT, true> {
  using Type = __underlying_type(KwT);
};
template <class KwT>
struct Bare<const KwT, false> : Bare<KwT> {};
template <class KwT>
struct Bare<volatile KwT, false> : Bare<KwT> {};
template <class KwT>
struct Bare<const volatile KwT, false> : Bare<KwT> {};
template <class KwT, unsigned long kw_n>
struct Bare<KwT[kw_n], false> : Bare<KwT> {};
template <class KwT, unsigned long kw_n>
struct Bare<const KwT[kw_n], false> : Bare<KwT> {};

template <class KwWritten, class KwElement, unsigned long kw_size, int kw_pointer, int kw_const>
struct Entry {};

template <class KwWritten, class KwT, int kw_pointer, int kw_const>
using EntryOf =
    Entry<KwWritten, typename Bare<KwT>::Type, SizeOf<typename Bare<KwT>::Type>::value, kw_pointer, kw_const>;

template <class KwT>
struct Describe {
  using Type = EntryOf<KwT, KwT, 0, 0>;
};
template <class KwT>
struct Describe<KwT*> {
  using Type = EntryOf<KwT*, KwT, 1, 0>;
};
template <class KwT>
struct Describe<const KwT*> {
  using Type = EntryOf<const KwT*, KwT, 1, 1>;
};

template <class... KwEntries>
struct List {};

// Of a pointer to a variable, or to a kernel.
template <class KwPointer>
struct Entries;
template <class KwVariable>
struct Entries<KwVariable*> {
  using Type = List<EntryOf<KwVariable, KwVariable, 0, 0>>;
};
template <class... KwParameters>
struct Entries<void (*)(KwParameters...)> {
  using Type = List<typename Describe<KwParameters>::Type...>;
};

template <class KwList>
__global__ void report() {}

}  // namespace kw_probe

// Repeats a pattern of WORDS values of type WORD, for the elements that drivers cannot fill themselves.
typedef struct {
  WORD words[WORDS];
} Pattern;

__kernel void fill(__global WORD* out, Pattern pattern) {
  const size_t i = get_global_id(0);
  out[i] = pattern.words[i % WORDS];
}

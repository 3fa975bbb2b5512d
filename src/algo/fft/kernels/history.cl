// The last `kept` words of each channel, once a block of `added` words has followed its history.
kernel void advance_history(const global uint* history, const global uint* block, global uint* next,
                            long kept, long added) {
  const long channel = get_global_id(0) / kept;
  const long i = get_global_id(0) % kept + added;
  next[get_global_id(0)] = i < kept ? history[channel * kept + i] : block[channel * added + i - kept];
}

// Each case makes one access at index i of something with four elements.
// clang-format off

typedef struct {
  int key;
  int2 pair;
} Entry;

typedef struct {
  global int* start;
} Span;

constant int table[4] = {1, 2, 3, 4};

global int* advanced(global int* p, int by) { return p + by; }
void move(global int** p, int by) { *p += by; }
void store(global int* p) { *p = 7; }  // through_call

int everyones_sum(local int* scratch, int value) {
  scratch[get_local_id(0)] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  return scratch[0] + scratch[1];
}

kernel void touch(global int* data, global int* other, global Entry* entries, local int* scratch, int which, int i) {
  local int tile[2][2], wide[8];
  int own[4] = {0};
  if (get_global_id(0) == 1) {
    global int* chosen = which < 0 ? other : data;
    float whole[4];
    Span span = {data};
    global int* both[2] = {other, data};
    int4 lanes = 0;
    switch (which) {
      case 0: data[i] = 7; break;  // write
      case 1: other[0] = data[i]; break;  // read
      case 2: chosen += i; (*chosen)++; break;  // derived
      case 3: store(advanced(data, i)); break;
      case 4: atomic_add(&data[i], 7); break;  // atomic
      case 5: vstore2((int2)(7), 0, data + i - (i > 0)); break;  // vstore
      case 6: entries[i].pair.y = 7; break;  // member
      case 7: scratch[i] = 7; break;  // local_parameter
      case 8: tile[0][i] = 7; break;  // local_array
      case 9: own[i] = 7; break;  // private_array
      case 10: other[0] = table[i]; break;  // constant_array
      case 11: fract(1.5f, whole + i); break;  // out_parameter
      case 12: while (i != 3 && data[i] != 99) ++i; break;  // endless
      case 15: span.start[i] = 7; break;  // in_struct
      case 16: both[which - 15][i] = 7; break;  // in_array
      case 17: move(&both[1], i); *both[1] = 7; break;  // moved
      case 18: *(global int*)((ulong)data + 4 * i) = 7; break;  // from_integer
      case 19: lanes[i] = 7; break;  // component
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  other[1 + get_global_id(0) + (which == 13 && get_global_id(0) == 1 ? i - 2 : 0)] = everyones_sum(scratch, 1);  // barrier
  barrier(CLK_LOCAL_MEM_FENCE);
  event_t copy = async_work_group_copy(wide, data, which == 14 ? i + 1 : 4, 0);  // copy
  wait_group_events(1, &copy);
}

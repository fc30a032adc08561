// Just enough of the wire format of protocol buffers to write and read the tests' messages.
#include "harness.h"

enum { VARINT = 0, FIXED64 = 1, BYTES = 2, FIXED32 = 5 };

Wire wire_join(const Wire* parts, int count) {
  size_t size = 0;
  for (int i = 0; i < count; i++) size += parts[i].size;
  char *data = lasting(size + 1), *end = data;
  for (int i = 0; i < count; end += parts[i++].size) {
    if (parts[i].size) memcpy(end, parts[i].data, parts[i].size);
  }
  return (Wire){data, size};
}

static Wire varint(uint64_t value) {
  char bytes[10];
  size_t size = 0;
  for (; value >= 128; value /= 128) bytes[size++] = (char)(value | 128);
  bytes[size++] = (char)value;
  return MESSAGE({bytes, size});
}

Wire int_field(int field, int64_t value) { return MESSAGE(varint(8 * field + VARINT), varint(value)); }
Wire bytes_field(int field, Wire value) { return MESSAGE(varint(8 * field + BYTES), varint(value.size), value); }
Wire text_field(int field, const char* value) { return bytes_field(field, (Wire){value, strlen(value)}); }
Wire wire_of(const TF_Buffer* buffer) {
  *(const void**)lasting(sizeof(void*)) = buffer->data;  // The test has seen it, so it is no leak of the library's.
  return (Wire){buffer->data, buffer->length};
}
const char* text_of(Wire wire) { return MESSAGE(wire).data; }

static Wire take(Wire* from, size_t size) {
  EXPECT(size <= from->size);
  from->data += size;
  from->size -= size;
  return (Wire){from->data - size, size};
}

static uint64_t take_varint(Wire* from) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    unsigned char byte = *take(from, 1).data;
    value |= (uint64_t)(byte & 127) << shift;
    if (byte < 128) return value;
  }
}

static Wire take_value(Wire* from, int type) {
  if (type == BYTES) return take(from, take_varint(from));
  if (type != VARINT) return take(from, type == FIXED32 ? 4 : 8);
  const char* start = from->data;
  take_varint(from);
  return (Wire){start, from->data - start};
}

Wire get_bytes(Wire message, int field, int nth) {
  while (message.size) {
    int tag = take_varint(&message);
    Wire value = take_value(&message, tag % 8);
    if (tag / 8 == field && nth-- == 0) return value;
  }
  return (Wire){0};
}

int64_t get_int(Wire message, int field) {
  Wire value = get_bytes(message, field, 0);
  return value.data ? take_varint(&value) : 0;
}

int count_fields(Wire message, int field) {
  int count = 0;
  while (get_bytes(message, field, count).data) count++;
  return count;
}

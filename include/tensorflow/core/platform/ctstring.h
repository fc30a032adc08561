// TF_TString, the 24-byte element of a string tensor, for little-endian machines.
//
// Every layout starts with the length times four, plus the kind of the string.
#ifndef TENSORFLOW_CORE_PLATFORM_CTSTRING_H_
#define TENSORFLOW_CORE_PLATFORM_CTSTRING_H_

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef enum TF_TString_Type {
  TF_TSTR_SMALL = 0x00,   // The bytes are inside the struct.
  TF_TSTR_LARGE = 0x01,   // They come from malloc, and the string owns them.
  TF_TSTR_OFFSET = 0x02,  // They are at a distance from the struct.
  TF_TSTR_VIEW = 0x03,    // They belong to someone else.
  TF_TSTR_TYPE_MASK = 0x03
} TF_TString_Type;

enum { TF_TString_SmallCapacity = 22 };

typedef struct TF_TString_Small { uint8_t size; char str[TF_TString_SmallCapacity + 1]; } TF_TString_Small;
typedef struct TF_TString_Large { size_t size; size_t cap; char* ptr; } TF_TString_Large;
typedef struct TF_TString_Offset { uint32_t size; uint32_t offset; uint32_t count; } TF_TString_Offset;
typedef struct TF_TString_View { size_t size; const char* ptr; } TF_TString_View;
typedef struct TF_TString_Raw { uint8_t raw[24]; } TF_TString_Raw;

typedef struct TF_TString {
  union {
    TF_TString_Small smll;
    TF_TString_Large large;
    TF_TString_Offset offset;
    TF_TString_View view;
    TF_TString_Raw raw;
  } u;
} TF_TString;

static inline void TF_TString_Init(TF_TString* str) { memset(str, 0, sizeof *str); }

static inline TF_TString_Type TF_TString_GetType(const TF_TString* str) {
  return (TF_TString_Type)(str->u.raw.raw[0] & TF_TSTR_TYPE_MASK);
}

static inline size_t TF_TString_GetSize(const TF_TString* str) {
  TF_TString_Type type = TF_TString_GetType(str);
  if (type == TF_TSTR_SMALL) return str->u.smll.size / 4;
  return (type == TF_TSTR_OFFSET ? str->u.offset.size : str->u.large.size) / 4;
}

// Returns how long the string may grow where it is: 0 if it does not own its bytes.
static inline size_t TF_TString_GetCapacity(const TF_TString* str) {
  TF_TString_Type type = TF_TString_GetType(str);
  return type == TF_TSTR_SMALL ? (size_t)TF_TString_SmallCapacity : type == TF_TSTR_LARGE ? str->u.large.cap : 0;
}

static inline const char* TF_TString_GetDataPointer(const TF_TString* str) {
  TF_TString_Type type = TF_TString_GetType(str);
  if (type == TF_TSTR_SMALL) return str->u.smll.str;
  if (type == TF_TSTR_OFFSET) return (const char*)str + str->u.offset.offset;
  return type == TF_TSTR_LARGE ? str->u.large.ptr : str->u.view.ptr;
}

// Frees the bytes of a large string, which is then empty.
static inline void TF_TString_Dealloc(TF_TString* str) {
  if (TF_TString_GetType(str) != TF_TSTR_LARGE) return;
  free(str->u.large.ptr);
  TF_TString_Init(str);
}

// Gives the string storage of its own for `capacity` bytes and a NUL, and the length `size`. It keeps the bytes that
// fit. Without memory it returns NULL and changes nothing.
static inline char* TF_TString_Rehouse(TF_TString* str, size_t size, size_t capacity) {
  size_t old_size = TF_TString_GetSize(str);
  TF_TString moved;
  char* bytes = moved.u.smll.str;
  TF_TString_Init(&moved);
  if (capacity <= TF_TString_SmallCapacity) {
    moved.u.smll.size = (uint8_t)(size * 4);
  } else {
    if (capacity > SIZE_MAX / 8 || !(bytes = (char*)malloc((capacity | 15) + 1))) return NULL;
    moved.u.large.size = size * 4 + TF_TSTR_LARGE;
    moved.u.large.cap = capacity | 15;
    moved.u.large.ptr = bytes;
  }
  if (old_size) memcpy(bytes, TF_TString_GetDataPointer(str), old_size < size ? old_size : size);
  bytes[size] = '\0';
  TF_TString_Dealloc(str);
  *str = moved;
  return capacity <= TF_TString_SmallCapacity ? str->u.smll.str : bytes;
}

// Sets the length, keeps the bytes that fit, and returns them for writing, or NULL without memory.
static inline char* TF_TString_ResizeUninitialized(TF_TString* str, size_t new_size) {
  if (TF_TString_GetType(str) != TF_TSTR_LARGE || new_size <= TF_TString_SmallCapacity || new_size > str->u.large.cap) {
    return TF_TString_Rehouse(str, new_size, new_size);
  }
  str->u.large.size = new_size * 4 + TF_TSTR_LARGE;
  str->u.large.ptr[new_size] = '\0';
  return str->u.large.ptr;
}

// As above, with new bytes set to `c`.
static inline char* TF_TString_Resize(TF_TString* str, size_t new_size, char c) {
  size_t old_size = TF_TString_GetSize(str);
  char* bytes = TF_TString_ResizeUninitialized(str, new_size);
  if (bytes && new_size > old_size) memset(bytes + old_size, c, new_size - old_size);
  return bytes;
}

// Returns the bytes for writing, after copying them if the string does not own them.
static inline char* TF_TString_GetMutableDataPointer(TF_TString* str) {
  if (TF_TString_GetType(str) == TF_TSTR_SMALL) return str->u.smll.str;
  if (TF_TString_GetType(str) == TF_TSTR_LARGE) return str->u.large.ptr;
  return TF_TString_ResizeUninitialized(str, TF_TString_GetSize(str));
}

static inline void TF_TString_Reserve(TF_TString* str, size_t new_cap) {
  size_t size = TF_TString_GetSize(str);
  if (new_cap > TF_TString_SmallCapacity && new_cap > TF_TString_GetCapacity(str)) {
    TF_TString_Rehouse(str, size, new_cap > size ? new_cap : size);
  }
}

// Reserves at least twice the present capacity, if it reserves at all.
static inline void TF_TString_ReserveAmortized(TF_TString* str, size_t new_cap) {
  size_t capacity = TF_TString_GetCapacity(str);
  if (new_cap > capacity) TF_TString_Reserve(str, new_cap > 2 * capacity ? new_cap : 2 * capacity);
}

static inline void TF_TString_AssignView(TF_TString* dst, const char* src, size_t size) {
  TF_TString_Dealloc(dst);
  dst->u.view.size = size * 4 + TF_TSTR_VIEW;
  dst->u.view.ptr = src;
}

// `src` may point into `dst`.
static inline void TF_TString_Copy(TF_TString* dst, const char* src, size_t size) {
  TF_TString copy;
  TF_TString_Init(&copy);
  TF_TString_AssignView(&copy, src, size);
  if (!TF_TString_Rehouse(&copy, size, size)) return;
  TF_TString_Dealloc(dst);
  *dst = copy;
}

// `src` must not point into `dst`.
static inline void TF_TString_AppendN(TF_TString* dst, const char* src, size_t size) {
  size_t old_size = TF_TString_GetSize(dst);
  char* bytes;
  if (!size) return;
  TF_TString_ReserveAmortized(dst, old_size + size);
  if ((bytes = TF_TString_ResizeUninitialized(dst, old_size + size))) memcpy(bytes + old_size, src, size);
}

static inline void TF_TString_Append(TF_TString* dst, const TF_TString* src) {
  TF_TString_AppendN(dst, TF_TString_GetDataPointer(src), TF_TString_GetSize(src));
}

// Copies the bytes that `src` owns, and refers to those that it does not.
static inline void TF_TString_Assign(TF_TString* dst, const TF_TString* src) {
  if (dst == src) return;
  if (TF_TString_GetType(src) >= TF_TSTR_OFFSET) {
    TF_TString_AssignView(dst, TF_TString_GetDataPointer(src), TF_TString_GetSize(src));
  } else {
    TF_TString_Copy(dst, TF_TString_GetDataPointer(src), TF_TString_GetSize(src));
  }
}

// As above, but takes the bytes of a large `src`, which is then empty.
static inline void TF_TString_Move(TF_TString* dst, TF_TString* src) {
  if (dst == src || TF_TString_GetType(src) != TF_TSTR_LARGE) {
    TF_TString_Assign(dst, src);
    return;
  }
  TF_TString_Dealloc(dst);
  *dst = *src;
  TF_TString_Init(src);
}

#endif

// The constants of VariantEncoding.md.

/** The low two bits of a value's first byte. */
export const Basic = { PRIMITIVE: 0, SHORT_STRING: 1, OBJECT: 2, ARRAY: 3 } as const

/** The other six bits of a primitive's first byte. */
export const Primitive = {
  NULL: 0,
  TRUE: 1,
  FALSE: 2,
  INT8: 3,
  INT16: 4,
  INT32: 5,
  INT64: 6,
  DOUBLE: 7,
  DECIMAL4: 8,
  DECIMAL8: 9,
  DECIMAL16: 10,
  DATE: 11,
  TIMESTAMP: 12,
  TIMESTAMP_NTZ: 13,
  FLOAT: 14,
  BINARY: 15,
  STRING: 16,
  TIME_NTZ: 17,
  TIMESTAMP_NANOS: 18,
  TIMESTAMP_NTZ_NANOS: 19,
  UUID: 20,
} as const

/** The only version of the encoding. */
export const VERSION = 1

/** The bit of the metadata's header that says its keys are sorted and distinct. */
export const SORTED_STRINGS = 0x10

/** The most bytes in a short string. */
export const LONGEST_SHORT_STRING = 63

/** The most digits, and the greatest scale, of a decimal. */
export const MOST_DIGITS = 38

/** The compact protocol's type codes. A boolean field carries its value as its type. */
export const Wire = {
  STOP: 0,
  TRUE: 1,
  FALSE: 2,
  BYTE: 3,
  I16: 4,
  I32: 5,
  I64: 6,
  DOUBLE: 7,
  BINARY: 8,
  LIST: 9,
  SET: 10,
  MAP: 11,
  STRUCT: 12,
  UUID: 13,
} as const

/** Bytes that are not the expected Thrift. The format layer turns this into a `ParquetError`. */
export class ThriftError extends Error {
  /** Whether more bytes might have made it whole. */
  readonly truncated: boolean

  constructor(message: string, truncated = false) {
    super(message)
    this.truncated = truncated
  }
}

/** Wire types that are read alike share a family: writers confuse the integer widths, and there are two booleans. */
export function familyOf(wire: number): number {
  if (wire === Wire.I16 || wire === Wire.I64) return Wire.I32
  return wire === Wire.FALSE ? Wire.TRUE : wire
}

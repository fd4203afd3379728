import { CompactReader } from '../../thrift/reader.ts'
import type { ThriftType } from '../../thrift/types.ts'
import { ThriftError } from '../../thrift/wire.ts'
import { corrupt } from '../error.ts'

const damaged = (what: string, error: unknown): unknown =>
  error instanceof ThriftError ? corrupt(`${what} is damaged: ${error.message}`) : error

/** The metadata struct at `position`. `what` names it in the error if it is damaged. */
export function parse<Value>(type: ThriftType<Value>, bytes: Uint8Array, what: string, position = 0): Value {
  try {
    return type.read(new CompactReader(bytes, position))
  } catch (error) {
    throw damaged(what, error)
  }
}

/** A header of unknown length at `position`, with where it ends; undefined if it needs more than `bytes`. */
export function parseHeader<Value>(
  type: ThriftType<Value>,
  bytes: Uint8Array,
  what: string,
  position = 0,
): { header: Value; end: number } | undefined {
  const reader = new CompactReader(bytes, position)
  try {
    return { header: type.read(reader), end: reader.position }
  } catch (error) {
    if (error instanceof ThriftError && error.truncated) return undefined
    throw damaged(what, error)
  }
}

/** The metadata struct in `bytes`, or undefined if it is damaged. For what a reader can do without. */
export function tryParse<Value>(type: Pick<ThriftType<Value>, 'read'>, bytes: Uint8Array): Value | undefined {
  try {
    return type.read(new CompactReader(bytes))
  } catch (error) {
    if (error instanceof ThriftError) return undefined
    throw error
  }
}

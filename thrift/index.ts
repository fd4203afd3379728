import type { ThriftType } from './types.ts'
import { CompactWriter } from './writer.ts'

export * from './footer.ts'
export * from './page.ts'
export * from './schema.ts'
export * from './statistics.ts'

/** The bytes of a metadata struct, such as `serialize(PageHeader, header)`. */
export function serialize<Value>(type: ThriftType<Value>, value: NoInfer<Value>): Uint8Array {
  const writer = new CompactWriter()
  type.write(writer, value)
  return writer.bytes
}

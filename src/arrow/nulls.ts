import * as arrow from 'apache-arrow'

/** `length` nulls of any type. `vectorFromArray` would need `new Function`, which a Content-Security-Policy may forbid. */
export function nullsOf(type: arrow.DataType, length: number): arrow.Data {
  const builder = arrow.makeBuilder({ type })
  for (let slot = 0; slot < length; slot++) builder.setValid(slot, false)
  return builder.finish().flush()
}

import { unsupported } from '../error.ts'
import type { Extension } from '../schema/extensions.ts'

/** Geospatial columns. */
export const extension: Extension = {
  values() {
    throw unsupported('GeoJSON values are not supported yet')
  },
  conversionOf: () => value => value,
}

import { usage } from '../../error.ts'
import type * as node from './staging.node.ts'

/** Browsers have no folders. */
export const openStaging: typeof node.openStaging = async () => {
  throw usage('a browser cannot write a dataset; write single files to a WritableStream, or use encode')
}

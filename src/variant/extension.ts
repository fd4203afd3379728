import type { Extension } from '../schema/extensions.ts'
import { variantValues } from './read.ts'
import { variantConversion } from './write.ts'

/** Variant columns. Their vectors are ordinary structs, so only their JS values need code. */
export const extension: Extension = { values: variantValues, conversionOf: variantConversion }

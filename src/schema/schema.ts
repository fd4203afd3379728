import type { Shapes } from './row-types.ts'
import type { Field } from './types.ts'

/** The columns of a file or scan. `S` carries their types to TypeScript. */
export class Schema<S extends Shapes = Shapes> {
  declare readonly shapes?: S
  readonly fields: readonly Field[]

  constructor(fields: readonly Field[]) {
    this.fields = fields
  }
}

import { binary, type Kernels } from './generated/write.ts'
import type { Arena, Heap } from './heap.ts'
import { KernelModule } from './module.ts'

export type WriteHeap = Heap<Kernels>
export type WriteArena = Arena<Kernels>

/** The kernels of `assembly/write.ts`. */
export const writeKernels = /* @__PURE__ */ new KernelModule<Kernels>(binary, () => import('./generated/write-js.ts'))

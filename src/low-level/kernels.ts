import { readKernels } from '../kernels/read.ts'

/** The kernels as SIMD WebAssembly, or as the JavaScript that a host gets if it refuses WebAssembly. */
export type KernelBuild = 'simd' | 'javascript'

/** Makes the synchronous functions work on a host that refuses WebAssembly, and tells which build runs. */
export async function loadKernels(): Promise<KernelBuild> {
  // Imported on demand, so that a bundle that only reads has them in a chunk of their own.
  const { writeKernels } = await import('../kernels/write.ts')
  await Promise.all([readKernels.load(), writeKernels.load()])
  return readKernels.build
}

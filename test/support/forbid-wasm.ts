// Refuses to compile WebAssembly, as a strict Content-Security-Policy does, so that tests run on the JavaScript kernels.
import { readKernels } from '../../src/kernels/read.ts'
import { writeKernels } from '../../src/kernels/write.ts'

Object.defineProperty(WebAssembly, 'Module', {
  value: function Module() {
    throw new WebAssembly.CompileError('WebAssembly is forbidden')
  },
})
await Promise.all([readKernels.load(), writeKernels.load()])

// The kernels that writing needs.
export { heapBase } from './memory'

// The kernels that reading needs. Those for writing are a module of their own, so that readers do not ship them.
export { heapBase } from './memory'

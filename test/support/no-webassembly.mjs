// With `node --import`, makes a host that has no WebAssembly, so that the built package runs on its JavaScript kernels.
delete globalThis.WebAssembly

/**
 * One kind of sink. `openSink` makes the calls one at a time, converts their errors, and ends with `close` or
 * `discard`.
 * `signal` tells of an abort: a call that waits on another party must then stop waiting.
 */
export interface Destination {
  write(bytes: Uint8Array, signal: AbortSignal): Promise<void>
  close(signal: AbortSignal): Promise<void>
  /** Throws away what was written, or tells the consumer that it is incomplete. */
  discard(reason: unknown): Promise<void>
}

/** The part of Node's `Writable` that is used, so that code for browsers needs no Node types. */
export interface NodeWritable {
  write(chunk: Uint8Array, callback: (error?: Error | null) => void): unknown
  end(): unknown
  destroy(error?: Error): unknown
  on(event: 'error', listener: (error: Error) => void): unknown
  off(event: 'error', listener: (error: Error) => void): unknown
}

// A Node `Writable` as a sink.
import type { Destination, NodeWritable } from './destination.ts'
import { abortable } from './waiting.ts'

const ignore = (): void => {}

/** Errors reach the caller through the calls, so the stream's `error` event is taken as handled. */
export async function writableDestination(stream: NodeWritable): Promise<Destination> {
  stream.on('error', ignore)
  const send = (bytes: Uint8Array): Promise<void> =>
    new Promise((resolve, reject) => stream.write(bytes, error => (error ? reject(error) : resolve())))

  // As with `pipe`, standard output and standard error stay open.
  if ('fd' in stream && (stream.fd === 1 || stream.fd === 2)) {
    const release = async (): Promise<void> => void setImmediate(() => stream.off('error', ignore))
    return { write: (bytes, signal) => abortable(send(bytes), signal), close: release, discard: release }
  }

  const { finished } = await import('node:stream/promises')
  const done = finished(stream as unknown as NodeJS.WritableStream, { readable: false })
  // A stream that is destroyed during a write may never call back.
  const over = new AbortController()
  done.then(
    () => over.abort(new Error('it was ended before the file was complete')),
    error => over.abort(error),
  )
  return {
    async write(bytes, signal) {
      over.signal.throwIfAborted()
      await abortable(abortable(send(bytes), over.signal), signal)
    },
    async close(signal) {
      stream.end()
      await abortable(done, signal)
    },
    async discard(reason) {
      stream.destroy(reason instanceof Error ? reason : new Error('the write was aborted', { cause: reason }))
    },
  }
}
